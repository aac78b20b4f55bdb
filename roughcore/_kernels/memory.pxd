from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdlib cimport realloc


cdef struct Buffer:
    char* data
    size_t size
    size_t capacity
    bint failed
    char apart[96]  # keeps the buffers of different threads on different cache lines


cdef class Buffers:
    cdef Buffer* items
    cdef Py_ssize_t count
    cdef int check(self) except -1
    cdef drain(self, dtype, Py_ssize_t first=*, Py_ssize_t step=*)


cdef inline void* reserve(Buffer* buffer, size_t n_bytes) noexcept nogil:
    """Room for n_bytes with the contents kept, or NULL, which `Buffers.check` then reports."""
    cdef char* grown
    if n_bytes >= buffer.capacity:
        n_bytes = max(n_bytes + 64, 2 * buffer.capacity)
        grown = <char*>realloc(buffer.data, n_bytes)
        if grown == NULL:
            buffer.failed = True
            return NULL
        buffer.data = grown
        buffer.capacity = n_bytes
    return buffer.data


cdef inline void* append(Buffer* buffer, size_t n_bytes) noexcept nogil:
    """n_bytes more at the end, or NULL."""
    if reserve(buffer, buffer.size + n_bytes) == NULL:
        return NULL
    buffer.size += n_bytes
    return buffer.data + buffer.size - n_bytes


cdef inline void* allocate(Buffers memory, Py_ssize_t slot, size_t n_bytes) except NULL:
    """Memory that starts on a cache line and ends before the next one's."""
    cdef size_t address = <size_t>reserve(&memory.items[slot], n_bytes + 128)
    if not address:
        memory.check()
    return <void*>((address + 63) // 64 * 64)


cdef inline void* address_of(array) except? NULL:
    """Of a contiguous array. A memoryview would cost several times as much."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address
