# Memory that frees itself. It starts on a cache line, and has room to read a block past its end.

cdef enum:
    BLOCK = 32  # objects at a time; a last block reads past its column, and ignores those lanes
    MARGIN = 64 + 4 * BLOCK
    THREADED_CELLS = 8192


cdef inline void* aligned(const void* address) noexcept nogil:
    return <void*>((<size_t>address + 63) // 64 * 64)


cdef void* allocate(list kept_alive, Py_ssize_t n_bytes) except NULL:
    """From NumPy, which asks the system for large pages."""
    memory = np.empty(n_bytes + MARGIN, np.uint8)
    kept_alive.append(memory)
    return aligned(address_of(memory))


cdef void* zeros(list kept_alive, Py_ssize_t n_bytes) except NULL:
    return memset(allocate(kept_alive, n_bytes), 0, n_bytes)


cdef inline int check_buffer(const Buffer* buffer) except -1 nogil:
    if buffer.failed:
        with gil:
            raise MemoryError("roughcore could not allocate its working memory")
    return 0


cdef void* room_in(Buffer* buffer, Py_ssize_t n_bytes) except NULL nogil:
    """For what is made again and again without the GIL. The contents are lost."""
    reserve(buffer, n_bytes + MARGIN)
    check_buffer(buffer)
    return aligned(buffer.data)


cdef inline int threads_for(Py_ssize_t n_cells, int n_threads) noexcept nogil:
    return n_threads if n_cells >= THREADED_CELLS else 1


cdef inline int threads_for_pass(Py_ssize_t n_rows, Py_ssize_t width, int n_threads) noexcept nogil:
    """Short columns are next read by one thread, and should stay in its cache."""
    return threads_for(max(n_rows, n_rows * width // 128), n_threads)


cdef inline uint32_t objects_in(Py_ssize_t n) noexcept nogil:
    return <uint32_t>((<uint64_t>1 << min(n, <Py_ssize_t>BLOCK)) - 1)


cdef int check_signals() except -1 with gil:
    return PyErr_CheckSignals()
