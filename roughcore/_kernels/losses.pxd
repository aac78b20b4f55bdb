"""What an object adds to each loss, given how many objects are indiscernible from it (`size`,
itself included) and how many of those it has no conflict with (`peers`)."""

from libc.math cimport log2


cdef enum Loss:  # in the order of classical.greedy.LOSSES
    CONFLICTS
    GINI
    ENTROPY
    BOUNDARY


cdef inline double object_loss(Loss loss, double size, double peers) noexcept nogil:
    if loss == GINI:
        return (size - peers) / size
    if loss == ENTROPY:
        return log2(size / peers)
    if loss == BOUNDARY:
        return 1.0 if peers < size else 0.0
    return size - peers
