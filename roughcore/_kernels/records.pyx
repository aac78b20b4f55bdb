"""Delimited text, in linear time: a scan of its rows, and then their cells.

The scan finds where each row lies, stops at a ragged one, and notes for each column what its cells
look like, so that 007 is never read as 7.
"""

cimport cython
from libc.math cimport NAN, fma
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memchr, memcmp, memcpy, memset

from roughcore._kernels.hashing cimport GOLDEN
from roughcore._kernels.memory cimport Buffer, Buffers, append, reserve
from roughcore._kernels.shorts cimport prefetch

import numpy as np


cpdef enum Seen:
    NUMBER = 1        # digits, perhaps with signs, marks and an exponent
    GAP = 2           # an empty cell or a short word, which may stand for a missing number
    TEXT = 4          # a longer word, a zero-padded code, or an integer too long for a float
    FRACTION = 8      # a number with a mark or an exponent


cdef enum:
    DIGIT = 1
    MARK = 2
    LETTER = 4
    SIGN = 8
    END = 16
    LONGEST_GAP = 7
    EXACT_DIGITS = 15


cdef inline int look_of(const uint8_t* cell, Py_ssize_t n, int classes) noexcept nogil:
    if classes == DIGIT:
        while cell[n - 1] == c" ":
            n -= 1
        return NUMBER | TEXT * ((n > EXACT_DIGITS) | ((n > 1) & (cell[0] == c"0")))
    if classes & (DIGIT | LETTER) == DIGIT:
        return NUMBER | FRACTION * ((classes & MARK != 0) | (n > EXACT_DIGITS))
    return TEXT if n > LONGEST_GAP else GAP


cdef inline bint closes_quote(const uint8_t* text) noexcept nogil:
    return text[0] == c'"' and text[1] != c'"'


cdef inline bint ends_cell(uint8_t byte, uint8_t separator) noexcept nogil:
    return byte == separator or byte == c"\n" or (separator == c" " and byte == c"\t")


def scan_records(
    bytes text, Py_ssize_t position, Py_ssize_t size, uint8_t separator, Py_ssize_t width,
    bytes comments, Py_ssize_t max_rows,
):
    """Scan text[position:size], which ends in a line feed. Lines are counted from 0.

    A space as separator stands for any run of spaces and tabs. Blank rows are left out, and so are
    lines of another width that start with one of `comments`. It stops after max_rows + 1 rows.

    Returns the number of lines; (start, stop, line) for each row; what was `Seen` in each column;
    and None, or the line and width of the first row that does not fit, with width -1 for a quote
    that is never closed.
    """
    cdef const uint8_t* data = text
    cdef Py_ssize_t start, cell, length, column, n_filled, n_rows = 0
    cdef uint8_t classes_of[256]
    cdef uint8_t is_comment[256]
    cdef int byte, classes
    for byte in range(256):
        classes_of[byte] = (
            END if ends_cell(byte, separator)
            else DIGIT if c"0" <= byte <= c"9"
            else MARK if byte in b".,eE"
            else SIGN if byte in b"+-"
            else 0 if byte == c" "
            else LETTER
        )
        is_comment[byte] = byte in comments
    looks = np.zeros((2, width + 1), np.uint8)
    cdef uint8_t[::1] seen = looks[0], in_row = looks[1]
    cdef Buffers rows = Buffers(1)
    cdef int64_t* entry
    cdef int64_t first_line, line = 0
    cdef bint fits, has_content
    problem = None
    with nogil:
        while position < size and n_rows <= max_rows:
            start, first_line, column, n_filled = position, line, 0, 0
            while True:
                while data[position] == c" " or (separator == c" " and data[position] == c"\t"):
                    position += 1
                if separator == c" " and data[position] == c"\n":
                    break
                classes, cell = 0, position
                if data[position] == c'"':
                    cell = position = position + 1
                    while position < size and not closes_quote(data + position):
                        line += data[position] == c"\n"
                        byte = classes_of[data[position]]
                        classes |= LETTER if byte == END else byte
                        position += 1 + (data[position] == c'"')
                    if position >= size:
                        column = -1
                        break
                    length = position - cell
                    position += 1
                    while classes_of[data[position]] != END:
                        classes |= classes_of[data[position]] and LETTER
                        position += 1
                else:
                    # Without its sign, a number's length is one that the processor can predict.
                    classes = classes_of[data[position]] & SIGN
                    position += classes // SIGN
                    while classes_of[data[position]] != END:
                        classes |= classes_of[data[position]]
                        position += 1
                    length = position - cell
                while length and data[cell] == c" ":
                    cell, length = cell + 1, length - 1
                in_row[min(column, width)] = look_of(data + cell, length, classes)
                column += 1
                if classes:
                    n_filled = column
                if data[position] == c"\n":
                    break
                position += 1
            position, line = position + 1, line + 1

            fits = n_filled <= width <= column
            has_content = n_filled > 0 or column < 0
            if not has_content or (not fits and column >= 0 and is_comment[data[start]]):
                continue
            if not fits:
                with gil:
                    problem = (first_line, column)
                break
            for column in range(width):
                seen[column] |= in_row[column]
            entry = <int64_t*>append(&rows.items[0], 24)
            if entry == NULL:
                break
            entry[0], entry[1], entry[2] = start, position, first_line
            n_rows += 1
    rows.check()
    return line, rows.drain(np.int64).reshape(-1, 3), looks[0, :width], problem


include "record_cells.pxi"
