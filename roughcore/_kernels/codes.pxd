from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t


cdef struct Column:
    const void* codes
    int width         # bytes to a code
    int64_t n_codes
    int64_t missing   # the code of a missing value, or n_codes if there is none


cdef class CodeMatrix:
    cdef object arrays
    cdef Column* columns
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef readonly int64_t most_codes


# Loops over one column test `width` once: the compiler makes a copy of the loop for each.
cdef inline uint32_t code_at(Column column, Py_ssize_t row) noexcept nogil:
    if column.width == 1:
        return (<const uint8_t*>column.codes)[row]
    if column.width == 2:
        return (<const uint16_t*>column.codes)[row]
    return (<const uint32_t*>column.codes)[row]


cdef inline void set_code(void* codes, int width, Py_ssize_t row, uint32_t code) noexcept nogil:
    if width == 1:
        (<uint8_t*>codes)[row] = code
    elif width == 2:
        (<uint16_t*>codes)[row] = code
    else:
        (<uint32_t*>codes)[row] = code


cdef inline bint cells_match(Column column, uint32_t first, uint32_t second) noexcept nogil:
    """Equal, where a missing value matches anything."""
    return (first == second) | (first == column.missing) | (second == column.missing)
