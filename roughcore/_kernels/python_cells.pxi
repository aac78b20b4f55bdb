# Cells that are Python objects: plain numbers to arrays, and text in sorted order.

cdef enum:
    KEY_BYTES = 7

cpdef enum Holds:
    INTEGER = 1
    REAL = 2
    NOTHING = 4
    OTHER = 8


cdef struct Text:
    const uint8_t* start
    Py_ssize_t length


cdef struct Run:
    Py_ssize_t start
    Py_ssize_t n
    Py_ssize_t depth      # so many bytes are equal


def plain_integers(list cells):
    """An array, or None unless each cell is an int that fits 64 bits."""
    result = np.empty(len(cells), np.int64)
    cdef int64_t[::1] numbers = result
    cdef Py_ssize_t i
    cdef int overflow = 0
    for i in range(numbers.shape[0]):
        if type(cells[i]) is not int:
            return None
        numbers[i] = PyLong_AsLongLongAndOverflow(cells[i], &overflow)
        if overflow:
            return None
    return result


cdef inline int read_object(cell, double* number) noexcept:
    cdef int overflow = 0
    cdef int64_t whole
    if isinstance(cell, float):
        number[0] = PyFloat_AS_DOUBLE(cell)
        return REAL if number[0] == number[0] else NOTHING
    if type(cell) is int:
        whole = PyLong_AsLongLongAndOverflow(cell, &overflow)
        number[0] = whole
        return INTEGER if not overflow and -(1LL << 53) <= whole <= 1LL << 53 else OTHER
    number[0] = NAN
    return NOTHING if cell is None else OTHER


def plain_numbers(cells):
    """Objects of shape (n_columns, n_rows) as doubles, and what each column `Holds`.

    A column is given up at a cell that is not None, a float, or an int that a float can hold.
    """
    result, found = np.empty(cells.shape), np.zeros(len(cells), np.uint8)
    cdef double[:, ::1] numbers = result
    cdef uint8_t[::1] holds = found
    cdef const char* first = <const char*><size_t>cells.ctypes.data
    cdef Py_ssize_t c, i, start = 0, column_stride = cells.strides[0], row_stride = cells.strides[1]
    while start < numbers.shape[1]:
        for c in range(numbers.shape[0]):
            for i in range(start, min(start + STRIP, numbers.shape[1])):
                if holds[c] & OTHER:
                    break
                holds[c] |= read_object(
                    <object>(<PyObject**>(first + c * column_stride + i * row_stride))[0],
                    &numbers[c, i],
                )
        start += STRIP
    return result, found


cdef inline uint64_t key_of(Text text, Py_ssize_t skipped) noexcept nogil:
    """The next bytes, and then their number, which is one more if the text goes on."""
    cdef uint64_t key = min(text.length - skipped, KEY_BYTES + 1)
    cdef Py_ssize_t i
    for i in range(min(text.length - skipped, KEY_BYTES)):
        key |= <uint64_t>text.start[skipped + i] << (8 * (KEY_BYTES - i))
    return key


cdef void sort_texts(
    const Text* texts, Level* levels, Py_ssize_t n, Run* runs, int32_t* firsts
) noexcept nogil:
    """By a few bytes at a time, and stably. `levels` has as much spare room again."""
    cdef Py_ssize_t i, start, n_runs = 1
    cdef Run run
    cdef Level* some
    for i in range(n):
        levels[i].first_row = i
    runs[0] = Run(0, n, 0)
    while n_runs:
        n_runs -= 1
        run, start = runs[n_runs], 0
        some = levels + run.start
        for i in range(run.n):
            some[i].key = key_of(texts[some[i].first_row], run.depth)
        sort_levels(some, run.n, levels + n)
        for i in range(run.n):
            firsts[some[i].first_row] = some[start].first_row
            if i + 1 == run.n or some[i + 1].key != some[i].key:
                if i > start and some[i].key & 255 > KEY_BYTES:
                    runs[n_runs] = Run(run.start + start, i + 1 - start, run.depth + KEY_BYTES)
                    n_runs += 1
                start = i + 1


def order_texts(list cells):
    """Where each distinct text first stands, in sorted order; and the same for each cell.

    None unless all are text that UTF-8 can spell, which keeps the order of the characters.
    """
    cdef Py_ssize_t i, n_distinct = 0, n = len(cells)
    cdef Buffers memory = Buffers(3)
    cdef Text* texts = <Text*>reserve(memory.items, n * sizeof(Text))
    cdef Level* levels = <Level*>reserve(memory.items + 1, 2 * n * sizeof(Level))
    cdef Run* runs = <Run*>reserve(memory.items + 2, (n // 2 + 1) * sizeof(Run))
    memory.check()
    try:
        for i in range(n):
            texts[i].start = <const uint8_t*>PyUnicode_AsUTF8AndSize(cells[i], &texts[i].length)
    except (TypeError, UnicodeError):
        return None
    result = np.empty((2, n + 1), np.int32)
    cdef int32_t[::1] order = result[0], firsts = result[1]
    sort_texts(texts, levels, n, runs, &firsts[0])
    for i in range(n):
        order[n_distinct] = levels[i].first_row
        n_distinct += firsts[levels[i].first_row] == levels[i].first_row
    return result[0, :n_distinct], result[1, :n]
