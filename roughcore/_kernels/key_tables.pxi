# Blocks without sorting or hashing, where a table can have an entry for every key.

cdef enum:
    KEYS_PER_ROW = 2


cdef bint fits_table(Key* key, CodeMatrix matrix, Py_ssize_t n_rows) noexcept:
    """Makes a key of all columns, unless it has too many values."""
    cdef Py_ssize_t j
    key.n_digits, key.radix = 0, 1
    for j in range(matrix.n_columns):
        if matrix.columns[j].n_codes > 1:
            key.digits[key.n_digits] = matrix.columns[j]
            key.n_digits += 1
            key.radix *= matrix.columns[j].n_codes
            if key.radix > <uint64_t>(KEYS_PER_ROW * n_rows):
                return False
    return True


def blocks_by_table(CodeMatrix matrix, Py_ssize_t n_rows):
    """Each row's block, numbered in order of first appearance. None if there are too many keys."""
    cdef Key key
    if not fits_table(&key, matrix, n_rows):
        return None
    result = np.empty(n_rows, np.intp)
    cdef Py_ssize_t[::1] numbers = result
    cdef int32_t[::1] counted = np.zeros(key.radix, np.int32)  # from 1
    cdef uint64_t keys[CHUNK_ROWS]
    cdef Py_ssize_t i, n, first = 0
    cdef int32_t number, n_blocks = 0
    with nogil:
        while first < n_rows:
            n = min(n_rows - first, CHUNK_ROWS)
            fill_keys(&key, NULL, first, n, keys)
            for i in range(n):
                number = counted[keys[i]]
                n_blocks += number == 0
                counted[keys[i]] = number = number | n_blocks * (number == 0)
                numbers[first + i] = number - 1
            first += n
    return result


def pure_by_table(CodeMatrix matrix, CodeMatrix labels):
    """Whether each row's block has one label. None if there are too many keys."""
    cdef Key key
    cdef Py_ssize_t i, n, first = 0, n_rows = labels.n_rows
    if not fits_table(&key, matrix, n_rows):
        return None
    result = np.empty(n_rows, np.uint8)
    cdef uint8_t[::1] is_pure = result
    # The low half has the bits that are set in some label, the high half those that are clear.
    cdef uint64_t[::1] met = np.zeros(key.radix, np.uint64)
    cdef uint64_t keys[CHUNK_ROWS]
    cdef uint64_t label
    cdef Column column = labels.columns[0]
    with nogil:
        while first < n_rows:
            n = min(n_rows - first, CHUNK_ROWS)
            fill_keys(&key, NULL, first, n, keys)
            for i in range(n):
                label = code_at(column, first + i)
                met[keys[i]] |= label | ~label << 32
            first += n
        while first:
            n = min(first, CHUNK_ROWS)
            first -= n
            fill_keys(&key, NULL, first, n, keys)
            for i in range(n):
                is_pure[first + i] = (met[keys[i]] & met[keys[i]] >> 32) == 0
    return result.view(bool)
