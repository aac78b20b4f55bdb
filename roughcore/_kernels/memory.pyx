"""Scratch memory that threads can grow without the GIL, and that frees itself."""

from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

import numpy as np


cdef class Buffers:
    def __cinit__(self, Py_ssize_t count):
        self.items = <Buffer*>calloc(count + 1, sizeof(Buffer))
        if self.items == NULL:
            raise MemoryError
        self.count = count

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.count):
            free(self.items[i].data)
        free(self.items)

    cdef int check(self) except -1:
        cdef Py_ssize_t i
        for i in range(self.count):
            if self.items[i].failed:
                raise MemoryError("roughcore could not allocate its working memory")
        return 0

    cdef drain(self, dtype, Py_ssize_t first=0, Py_ssize_t step=1):
        """Empty every step-th buffer, in order, into one flat array."""
        cdef Py_ssize_t i, n_bytes = 0
        for i in range(first, self.count, step):
            n_bytes += self.items[i].size
        joined = np.empty(n_bytes, np.uint8)
        cdef unsigned char[::1] target = joined
        n_bytes = 0
        for i in range(first, self.count, step):
            if self.items[i].size:
                memcpy(&target[n_bytes], self.items[i].data, self.items[i].size)
                n_bytes += self.items[i].size
                self.items[i].size = 0
        return joined.view(dtype)
