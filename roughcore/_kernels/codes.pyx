"""The kernels' view of coded columns, each as narrow as its number of codes allows."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Free, PyMem_Malloc


cdef class CodeMatrix:
    """Columns of codes from 0 to n_codes - 1. A column's code n_levels stands for missing."""

    def __cinit__(self, list arrays, list n_levels, list n_codes):
        cdef Py_buffer view
        cdef Py_ssize_t j
        self.arrays = tuple(arrays)
        self.n_columns = len(arrays)
        self.columns = <Column*>PyMem_Malloc((self.n_columns + 1) * sizeof(Column))
        if self.columns == NULL:
            raise MemoryError
        for j in range(self.n_columns):
            PyObject_GetBuffer(arrays[j], &view, PyBUF_C_CONTIGUOUS)
            self.columns[j].codes = view.buf
            self.columns[j].width = view.itemsize
            self.n_rows = view.len // view.itemsize
            PyBuffer_Release(&view)
            self.columns[j].n_codes = n_codes[j]
            self.columns[j].missing = n_levels[j]
            self.most_codes = max(self.most_codes, self.columns[j].n_codes)

    def __dealloc__(self):
        PyMem_Free(self.columns)
