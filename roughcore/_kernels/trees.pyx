"""Comparing two binary trees over the same leaves. Nothing here recurses on a tree's depth.

Nodes are numbered as in SciPy: n leaves, then a node for each merge. In a tree's leaf order each
node is a range of positions. A `matching` gives, for each position in the first tree, the position
of the same leaf in the second; kernels take a batch of them, for permutation tests.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport prange, threadid
from libc.math cimport sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from roughcore._kernels.hashing cimport GOLDEN
from roughcore._kernels.interrupts cimport check_interrupt

import numpy as np


cdef struct Tree:
    Py_ssize_t n              # leaves
    const int32_t* children   # two for each merge
    const int32_t* sizes      # by node
    const int32_t* starts     # by node


cdef void place_nodes(Tree tree, const uint8_t* flips, int32_t* starts) noexcept nogil:
    cdef Py_ssize_t merge, first, second
    cdef bint flip
    starts[2 * tree.n - 2] = 0
    for merge in range(tree.n - 2, -1, -1):
        flip = flips != NULL and flips[merge]
        first, second = tree.children[2 * merge + flip], tree.children[2 * merge + 1 - flip]
        starts[first] = starts[tree.n + merge]
        starts[second] = starts[first] + tree.sizes[first]


cdef class Shape:
    """From valid children of shape (n - 1, 2)."""

    cdef Tree tree
    cdef readonly object children, sizes, starts

    def __init__(self, children):
        cdef const int32_t[:, ::1] pairs = children
        cdef Py_ssize_t merge, n = pairs.shape[0] + 1
        self.children = children
        self.sizes, self.starts = np.ones((2, 2 * n - 1), np.int32)
        cdef int32_t[::1] sizes = self.sizes, starts = self.starts
        for merge in range(n - 1):
            sizes[n + merge] = sizes[pairs[merge, 0]] + sizes[pairs[merge, 1]]
        self.tree = Tree(n, &pairs[0, 0], &sizes[0], &starts[0])
        place_nodes(self.tree, NULL, &starts[0])

    cdef larger_first(self):
        """The nodes' starts if the larger child of each stood first."""
        cdef Tree tree = self.tree
        cdef uint8_t[::1] flips = np.empty(tree.n, np.uint8)
        result = np.empty(2 * tree.n - 1, np.int32)
        cdef int32_t[::1] starts = result
        cdef Py_ssize_t i
        for i in range(tree.n - 1):
            flips[i] = tree.sizes[tree.children[2 * i + 1]] > tree.sizes[tree.children[2 * i]]
        place_nodes(tree, &flips[0], &starts[0])
        return result

    cdef places_in(self, const int32_t[::1] starts):
        """For each position, where its leaf stands under other starts."""
        result = np.empty(self.tree.n, np.int32)
        cdef int32_t[::1] places = result
        cdef Py_ssize_t leaf
        for leaf in range(self.tree.n):
            places[self.tree.starts[leaf]] = starts[leaf]
        return result

    cpdef gaps(self, const int32_t[::1] starts):
        """For each position, the merge that joins its leaf to the one before; n for the first."""
        result = np.empty(self.tree.n, np.int32)
        cdef int32_t[::1] merges = result
        cdef const int32_t* children = self.tree.children
        cdef Py_ssize_t merge
        merges[0] = self.tree.n
        for merge in range(self.tree.n - 1):
            merges[max(starts[children[2 * merge]], starts[children[2 * merge + 1]])] = merge
        return result


include "layers.pxi"
include "layer_cells.pxi"
include "matchings.pxi"
include "shared_clusters.pxi"
include "joins.pxi"
include "rotations.pxi"
