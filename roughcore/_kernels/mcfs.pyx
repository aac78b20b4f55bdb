# Built for each instruction set.
"""Monte Carlo feature selection: pruned C4.5 trees (Quinlan 1993) on random subtables.

Each attribute's training rows are put in order once for a tree, and a child filters its parent's
lists, so a tree costs attributes x rows x depth. Credit is summed in fixed point, so that sums
over any division of the subsets merge exactly.
"""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cython.parallel cimport prange, threadid
from libc.math cimport NAN, llround, log2, pow, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, INT32_MAX
from libc.string cimport memcpy, memset

from roughcore._kernels.codes cimport Column, code_at
from roughcore._kernels.memory cimport Buffer, Buffers, address_of, append, reserve
from roughcore._kernels.sampling cimport Draw, Sampler, draw_rows, shuffle

import numpy as np

include "c45_data.pxi"
include "c45_splits.pxi"
include "c45_tree.pxi"

ONE = 1 << 32
"""A credit of 1, in fixed point."""

cdef enum:
    N_ANCESTORS = 5
    SHARED_TREES = 16  # a shared tree repeats the draws of those before it


cdef struct Scoring:
    double accuracy_power         # u
    double size_power             # v
    bint by_ratio
    int64_t* credit               # by attribute
    int64_t* n_subsets
    Buffer* edges                 # of (source << 32 | target, weight)
    Buffer* cells                 # of the confusion matrix, one for each test row
    bint detailed                 # whether these two are wanted


cdef struct Ancestor:
    int64_t attribute
    double n_rows


cdef double test_tree(Tree* tree, const Draw* draw, const Scoring* scoring) noexcept nogil:
    """The mean recall over the classes that have test rows."""
    cdef Py_ssize_t i, label, predicted, n_met = 0
    cdef int32_t* n_tested = tree.cursors
    cdef int32_t* n_right = tree.offsets
    cdef double recalls = 0
    cdef int32_t* cells = NULL
    if scoring.detailed:
        cells = <int32_t*>append(scoring.cells, 4 * draw.n_test)
    for i in range(draw.n_test):
        n_tested[tree.table_labels[draw.test[i]]] = n_right[tree.table_labels[draw.test[i]]] = 0
    for i in range(draw.n_test):
        label, predicted = tree.table_labels[draw.test[i]], predict(tree, draw.test[i])
        n_tested[label] += 1
        n_right[label] += predicted == label
        if cells != NULL:
            cells[i] = label * tree.n_classes + predicted
    for i in range(draw.n_test):
        label = tree.table_labels[draw.test[i]]
        if n_tested[label]:
            recalls += n_right[label] / <double>n_tested[label]
            n_tested[label] = 0
            n_met += 1
    return recalls / n_met if n_met else 0


cdef void give_credit(
    const Tree* tree, const Scoring* scoring, Py_ssize_t at, double accuracy,
    const Ancestor* ancestors, Py_ssize_t n_ancestors,
) noexcept nogil:
    cdef const Node* node = node_at(tree, at)
    if node.attribute < 0:
        return
    cdef Ancestor line[N_ANCESTORS + 1]
    cdef int64_t attribute = tree.attributes[node.attribute]
    cdef double score = (node.ratio if scoring.by_ratio else node.gain) * 4294967296.0
    cdef Py_ssize_t i
    cdef int64_t* edge
    scoring.credit[attribute] += llround(
        accuracy * score * pow(node.n_rows / <double>tree.n_train, scoring.size_power)
    )
    line[0] = Ancestor(attribute, node.n_rows)
    for i in range(n_ancestors):
        line[i + 1] = ancestors[i]
        if scoring.detailed and ancestors[i].attribute != attribute:
            edge = <int64_t*>append(scoring.edges, 16)
            if edge != NULL:
                edge[0] = ancestors[i].attribute << 32 | attribute
                edge[1] = llround(score * node.n_rows / ancestors[i].n_rows)
    for i in range(node.first_child, node.first_child + node.n_children):
        give_credit(tree, scoring, i, accuracy, line, min(n_ancestors + 1, N_ANCESTORS))


cdef void score_trees(
    Tree* tree, const Scoring* scoring, Draw draw, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    """Of one subset. The trees before `first` are drawn too, as they share its stream."""
    cdef Py_ssize_t i, size = draw.design.subset_size
    for i in range(0 if first else size):
        scoring.n_subsets[draw.attributes[i]] += 1
    for i in range(last):
        shuffle(&draw, draw.attributes, size, size)
        draw_rows(&draw)
        if i >= first and build_tree(tree, draw.attributes, size, draw.train, draw.n_train):
            give_credit(
                tree, scoring, 0, pow(test_tree(tree, &draw, scoring), scoring.accuracy_power),
                NULL, 0,
            )


cdef additive_logs(Py_ssize_t n):
    """Logarithms in fixed point with log(a b) = log(a) + log(b) exactly, so equal gains tie."""
    logs = np.zeros(n, np.int64)
    cdef int64_t[::1] table = logs
    cdef Py_ssize_t k, factor
    for k in range(2, n):
        factor = 2
        while factor * factor <= k and k % factor:
            factor += 1
        if k % factor or factor == k:
            table[k] = llround(log2(k) * BIT) + CUT // 2 & ~CUT
        else:
            table[k] = table[factor] + table[k // factor]
    return logs


cdef class Forest:
    """A table's attributes, each as `ranking.trees.Described`."""

    cdef Attribute* attributes
    cdef list arrays
    cdef Buffers memory, scratch, details
    cdef const double[::1] k_log_k, log2
    cdef const int64_t[::1] fixed_k_log_k
    cdef Py_ssize_t n_attributes, n_rows, most_rows

    def __init__(self, list attributes, Py_ssize_t most_rows, int n_threads):
        cdef Py_ssize_t j
        cdef Py_buffer view
        cdef Attribute* attribute
        self.arrays, self.n_attributes, self.most_rows = attributes, len(attributes), most_rows
        self.memory, self.details = Buffers(1), Buffers(2 * n_threads)
        self.scratch = Buffers(n_threads * (PER_DEPTH + most_rows + 2))
        self.attributes = <Attribute*>reserve(
            &self.memory.items[0], len(attributes) * sizeof(Attribute)
        )
        self.memory.check()
        for j in range(self.n_attributes):
            attribute = &self.attributes[j]
            data, levels, attribute.nominal, attribute.gap, order, attribute.plain = attributes[j]
            PyObject_GetBuffer(data, &view, PyBUF_C_CONTIGUOUS)
            n_levels = 0 if levels is None else len(levels)
            attribute.column = Column(view.buf, view.itemsize, 0, n_levels)
            self.n_rows = view.len // view.itemsize
            PyBuffer_Release(&view)
            attribute.coded = levels is not None
            attribute.levels = <const double*>address_or_null(None if attribute.nominal else levels)
            attribute.order = <const uint16_t*>address_or_null(order)
        sizes = np.arange(most_rows + 2)
        self.log2 = logs = np.log2(np.maximum(sizes, 1))
        self.k_log_k = sizes * logs
        self.fixed_k_log_k = sizes * additive_logs(most_rows + 2)

    cdef Tree new_tree(
        self, const int32_t* labels, Py_ssize_t n_classes, Py_ssize_t thread
    ) noexcept nogil:
        cdef Tree tree
        tree.table, tree.table_labels, tree.table_rows = self.attributes, labels, self.n_rows
        tree.n_classes, tree.k_log_k = n_classes, &self.k_log_k[0]
        tree.log2, tree.fixed_k_log_k = &self.log2[0], &self.fixed_k_log_k[0]
        tree.buffers = self.scratch.items + thread * (PER_DEPTH + self.most_rows + 2)
        return tree

    def run(
        self, Sampler sampler, const int32_t[::1] labels, Py_ssize_t n_classes, int64_t start,
        int64_t stop, Py_ssize_t n_trees, double accuracy_power, double size_power, bint by_ratio,
        bint detailed,
    ):
        """Over these subsets: credit and subsets by attribute, then loose edges and cells."""
        # The last subsets are shared out tree by tree, so that no thread is left waiting.
        cdef int n_threads = min(sampler.n_threads, (stop - start) * n_trees)
        cdef Py_ssize_t n_shared = min(stop - start, n_threads - 1) * (n_trees <= SHARED_TREES)
        cdef Py_ssize_t n_whole = stop - start - n_shared
        sums = np.zeros((n_threads, 2, self.n_attributes + 16), np.int64)
        cdef int64_t[:, :, ::1] totals = sums
        cdef Py_ssize_t task, t, first, last, index
        cdef Tree tree
        cdef Scoring scoring
        for task in prange(
            n_whole + n_shared * n_trees, nogil=True, num_threads=n_threads, schedule="dynamic"
        ):
            t, index, first, last = threadid(), task, 0, n_trees
            if task >= n_whole:
                index, first = n_whole + (task - n_whole) // n_trees, (task - n_whole) % n_trees
                last = first + 1
            tree = self.new_tree(&labels[0], n_classes, t)
            scoring = Scoring(
                accuracy_power, size_power, by_ratio, &totals[t, 0, 0], &totals[t, 1, 0],
                &self.details.items[2 * t], &self.details.items[2 * t + 1], detailed,
            )
            score_trees(&tree, &scoring, sampler.start(start + index, t), first, last)
        self.scratch.check()
        self.details.check()
        return (
            sums.sum(axis=0)[:, :self.n_attributes].ravel(),
            self.details.drain(np.int64, 0, 2).reshape(-1, 2), self.details.drain(np.int32, 1, 2),
        )

    def one_tree(
        self, const int32_t[::1] labels, Py_ssize_t n_classes, const int32_t[::1] attributes,
        const int32_t[::1] train, const int32_t[::1] test,
    ):
        """The splits in preorder, as (attribute, gain, ratio, rows), and the test predictions."""
        cdef Tree tree = self.new_tree(&labels[0], n_classes, 0)
        build_tree(&tree, &attributes[0], attributes.shape[0], &train[0], train.shape[0])
        self.scratch.check()
        cdef const Node* node
        splits, waiting = [], [0]
        while waiting:
            node = node_at(&tree, waiting.pop())
            if node.attribute >= 0:
                splits.append((attributes[node.attribute], node.gain, node.ratio, node.n_rows))
                waiting += reversed(range(node.first_child, node.first_child + node.n_children))
        return splits, [predict(&tree, row) for row in test]


cdef const void* address_or_null(array) except? NULL:
    return NULL if array is None else address_of(array)
