# The cells of a layer's contingency table, kept up from merge to merge in O(n log^2 n) in all.
#
# With larger children first, a cluster keeps its first position as it grows, and is named by it:
# the second tree's by n more. Its cells are a heap, the fullest on top, in the room of its leaves.

cdef struct Cell:
    int32_t clusters[2]
    int32_t places[2]     # in their heaps
    int32_t shared
    int32_t next          # in its bucket, or -1


cdef struct Cells:
    Py_ssize_t n
    Cell* cells
    int32_t* heaps
    int32_t* n_cells      # by cluster
    int32_t* buckets      # 2 n


cdef inline int32_t* link_to(const Cells* table, const Cell* like) noexcept nogil:
    """Where the cell of these two clusters is named, or else -1."""
    cdef uint64_t key = (<uint64_t>like.clusters[0] << 32 | like.clusters[1]) * GOLDEN
    cdef int32_t* link = table.buckets + ((((key ^ key >> 29) * GOLDEN) >> 32) * table.n >> 31)
    while link[0] >= 0 and (
        table.cells[link[0]].clusters[0] != like.clusters[0]
        or table.cells[link[0]].clusters[1] != like.clusters[1]
    ):
        link = &table.cells[link[0]].next
    return link


cdef void sift(Cells* table, int32_t cell, int side, Py_ssize_t place) noexcept nogil:
    """Put a cell into its cluster's heap, starting from a vacant place."""
    cdef Cell* cells = table.cells
    cdef int32_t* heap = table.heaps + cells[cell].clusters[side]
    cdef Py_ssize_t other, n_cells = table.n_cells[cells[cell].clusters[side]]
    while True:
        other = (place - 1) // 2
        if place == 0 or cells[heap[other]].shared >= cells[cell].shared:
            other = 2 * place + 1
            if other + 1 < n_cells:
                other += cells[heap[other + 1]].shared > cells[heap[other]].shared
            if other >= n_cells or cells[heap[other]].shared <= cells[cell].shared:
                break
        heap[place] = heap[other]
        cells[heap[place]].places[side], place = place, other
    heap[place], cells[cell].places[side] = cell, place


cdef void start_cells(Cells* table, const int32_t* matching) noexcept nogil:
    cdef Py_ssize_t leaf, twin
    memset(table.buckets, 255, 8 * table.n)
    for leaf in range(table.n):
        twin = table.n + matching[leaf]
        table.cells[leaf] = Cell([leaf, twin], [0, 0], 1, -1)
        table.heaps[leaf] = table.heaps[twin] = link_to(table, table.cells + leaf)[0] = leaf
        table.n_cells[leaf] = table.n_cells[twin] = 1


cdef void merge_cells(Cells* table, int side, int32_t kept, int32_t gone) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t moved, other, last
    cdef int32_t* link
    cdef Cell* cell
    for i in range(table.n_cells[gone]):  # the kept heap grows into the places already read
        moved = table.heaps[gone + i]
        cell = table.cells + moved
        link_to(table, cell)[0] = cell.next
        cell.clusters[side], cell.next = kept, -1
        link = link_to(table, cell)
        if link[0] < 0:
            link[0] = moved
            table.n_cells[kept] += 1
            sift(table, moved, side, table.n_cells[kept] - 1)
            continue
        other = cell.clusters[1 - side]
        table.n_cells[other] -= 1
        last = table.heaps[other + table.n_cells[other]]
        if last != moved:
            sift(table, last, 1 - side, cell.places[1 - side])
        table.cells[link[0]].shared += cell.shared
        sift(table, link[0], 0, table.cells[link[0]].places[0])
        sift(table, link[0], 1, table.cells[link[0]].places[1])
