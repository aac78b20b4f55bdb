cdef bint count_slice(
    const Job* job, Span rows, Span columns, Py_ssize_t start, Py_ssize_t stop, uint32_t* table,
    uint32_t n_copies,
) noexcept nogil:
    """False if a label is outside its span. Neighbors go to different copies of the table."""
    cdef uint32_t cells[STRIP]
    cdef uint32_t width = columns.last + 1, n_cells = width * (rows.last + 1)
    cdef Labels first = job.first, second = job.second
    cdef Py_ssize_t i, n
    cdef uint64_t offset, outside = 0
    memset(table, 0, 4 * <size_t>n_cells * n_copies)
    while start < stop:
        n = min(stop - start, STRIP)
        for i in range(n):
            offset = <uint64_t>label_at(first, start + i) - <uint64_t>rows.low
            outside |= offset | (rows.last - offset)  # either is negative, as a signed number
            cells[i] = <uint32_t>offset * width + (<uint32_t>i & (n_copies - 1)) * n_cells
        for i in range(n):
            offset = <uint64_t>label_at(second, start + i) - <uint64_t>columns.low
            outside |= offset | (columns.last - offset)
            cells[i] += <uint32_t>offset
        if outside >> 63:
            return False
        for i in range(n):
            table[cells[i]] += 1
        start += n
    return True


cdef Sums add_rows(
    uint32_t* tables, Py_ssize_t n_tables, Py_ssize_t n_cells, Py_ssize_t width, Py_ssize_t start,
    Py_ssize_t stop, bint with_logs, uint32_t* row_sizes, uint32_t* column_sizes,
) noexcept nogil:
    cdef Py_ssize_t row, table, j
    cdef uint32_t* cells
    cdef uint32_t size
    cdef Sums part, sums = Sums(0, 0)
    memset(column_sizes, 0, 4 * width)
    for row in range(start, stop):
        cells, size = tables + row * width, 0
        for table in range(1, n_tables):
            for j in range(width):
                cells[j] += cells[table * n_cells + j]
        for j in range(width):
            size += cells[j]
            column_sizes[j] += cells[j]
        row_sizes[row] = size
        part = sum_counts(cells, width, with_logs)
        sums = Sums(sums.pairs + part.pairs, sums.k_log_k + part.k_log_k)
    return sums


cdef bint count_dense(const Job* job, Span rows, Span columns, Sums* sums) noexcept nogil:
    """False if the spans prove too narrow."""
    cdef Py_ssize_t t, j, height = rows.last + 1, width = columns.last + 1, n_cells = height * width
    cdef Py_ssize_t n_copies = 4 if n_cells <= CACHED_CELLS and job.n > 8 * n_cells else 1
    cdef Py_ssize_t n_tables = max(1, min(job.n_threads, 4 * job.n // n_cells))
    cdef Py_ssize_t n_slices = min(height, N_SLICES) if n_cells > 64 * CACHED_CELLS else 1
    cdef uint32_t* tables = <uint32_t*>reserve(
        &job.buffers[WORK], 4 * (n_tables * n_copies * n_cells + n_slices * width)
    )
    cdef uint32_t* row_sizes = <uint32_t*>append(&job.buffers[ROW_SIZES], 4 * height)
    cdef uint32_t* column_sizes = <uint32_t*>append(&job.buffers[COLUMN_SIZES], 4 * width)
    if tables == NULL or row_sizes == NULL or column_sizes == NULL:
        job.buffers[ROW_SIZES].size = job.buffers[COLUMN_SIZES].size = 0
        return True
    cdef int n_outside = 0
    for t in prange(n_tables, num_threads=n_tables, use_threads_if=n_tables > 1):
        n_outside += not count_slice(
            job, rows, columns, job.n * t // n_tables, job.n * (t + 1) // n_tables,
            tables + t * n_copies * n_cells, n_copies,
        )
    if n_outside:
        job.buffers[ROW_SIZES].size = job.buffers[COLUMN_SIZES].size = 0
        return False

    cdef Sums parts[N_SLICES]
    cdef uint32_t* partial_sizes = tables + n_tables * n_copies * n_cells
    for t in prange(n_slices, num_threads=job.n_threads, use_threads_if=n_slices > 1):
        parts[t] = add_rows(
            tables, n_tables * n_copies, n_cells, width, height * t // n_slices,
            height * (t + 1) // n_slices, job.with_logs, row_sizes, partial_sizes + t * width,
        )
    memset(column_sizes, 0, 4 * width)
    for t in range(n_slices):
        sums[0] = Sums(sums.pairs + parts[t].pairs, sums.k_log_k + parts[t].k_log_k)
        for j in range(width):
            column_sizes[j] += partial_sizes[t * width + j]
    return True
