"""Ctrl-C inside a loop that is too long to wait for. Only the calling thread hears it."""

from cpython.exc cimport PyErr_CheckSignals


cdef inline int check_interrupt(bint* stopped) except -1 nogil:
    """Raises on the calling thread, and tells the others through `stopped`."""
    with gil:
        try:
            return PyErr_CheckSignals()
        except BaseException:
            stopped[0] = True
            raise
