# What a search asks, and what a thread keeps while it walks the tree.

cdef enum:
    PROBES = 4

cdef enum Goal:
    ALL_HITS  # with runs
    EACH_HIT  # with none
    ANY_HIT
    NEAREST_HIT
    NEAREST_WITH_EACH

cdef enum MetricNumber:
    MANHATTAN
    EUCLIDEAN
    CHEBYSHEV

# Tags that compile the walk once for each metric.
ctypedef char Manhattan
ctypedef short Euclidean
ctypedef int Chebyshev
ctypedef fused Metric:
    Manhattan
    Euclidean
    Chebyshev


cdef struct Hit:
    uint32_t choice  # of the points in a tile
    uint32_t tile


cdef struct Run:  # of tiles that are wholly in reach of all probes
    uint32_t start
    uint32_t stop


cdef struct Reach:
    double radius
    uint32_t sure_below    # twins, on the grid
    uint32_t possible_to
    uint32_t sure_by_fold[2]  # `sure_below` away from the folds of the grid, and near them
    Hit* hits
    Py_ssize_t n_hits


cdef struct Extras:  # axes outside the tree, each to be tried as one more
    Py_ssize_t width
    const double* values    # [row][axis]
    const double* aparts
    const double* ceilings  # [query]: where its bounds start
    double* bounds          # [query][axis]: the least distance so far, squared if Euclidean


cdef struct Search:
    const Tree* tree
    MetricNumber metric
    Goal goal
    bint enemies_only
    # Each stage has more axes or a smaller radius than the last, so its hits are among the last's.
    Py_ssize_t n_stages
    const Py_ssize_t* widths
    const double* radii
    const int32_t* positions      # of the points that ask
    bint takes_runs
    bint spares_a_gap             # the first of two stages leaves out each pair's greatest
    const int* lattices           # the steps across each axis; NULL if no ties are passed over
    bint adjusts                  # either of the two, or some axis is not plain
    Extras extras


cdef struct Walker:
    uint32_t* cells               # [axis][probe], as twins
    Reach* reaches                # [stage][probe]
    Py_ssize_t queries[PROBES]
    uint32_t labels[PROBES]
    uint32_t is_open[PROBES]      # all ones, or 0 once nothing more is of interest
    uint32_t one[PROBES]          # what a distance of 1 counts as, on the grid
    uint32_t* tied_from           # [axis][probe]: the gaps on a lattice that are no nearer
    Run* runs
    Py_ssize_t n_runs
    uint32_t clamp[PROBES]        # Euclidean differences are clamped, then stretched to 16 bits
    uint32_t stretch[PROBES]
    Py_ssize_t promising          # the tile that was nearest to the last queries
    Py_ssize_t seen               # the tile that was visited ahead of its turn
    Py_ssize_t n_visits           # to tiles, by all walks so far
    double closest
    double farthest[PROBES]       # of the bounds
    double totals[PROBES][32]     # exact, of the points that the last stage left in doubt
    int32_t* by_class             # the neighbors of the last census
    int32_t* met                  # the classes that it met
    Py_ssize_t n_met
    char apart[128]


cdef void set_reach(
    const Search* search, Walker* walker, Py_ssize_t stage, int probe, double radius,
    bint may_stretch,
) noexcept nogil:
    cdef Reach* reach = &walker.reaches[stage * PROBES + probe]
    cdef double width = search.widths[stage]
    cdef double cells = min(radius * search.tree.cells_per_unit, 1e6)
    cdef double error = 1e-3 + (
        width if search.metric == MANHATTAN else sqrt(width) if search.metric == EUCLIDEAN else 1
    )
    cdef double sure = max(cells - error, 0.0), possible = cells + error, stretch
    cdef uint32_t clamp
    if search.metric == EUCLIDEAN:
        if may_stretch:
            clamp = <uint32_t>min(cells + sqrt(search.tree.width) + 2, <double>TOP_CELL)
            walker.clamp[probe], walker.stretch[probe] = twin(clamp), twin(65535 // clamp)
        stretch = <uint16_t>walker.stretch[probe] / 256.0
        sure = max(sure * stretch * sure * stretch - width, 0.0)  # each square is rounded down
        possible = possible * stretch * possible * stretch
    reach.radius = radius
    reach.sure_below = 0 if search.tree.is_lossy else twin(<uint32_t>min(ceil(sure), 65535.0))
    reach.possible_to = twin(<uint32_t>min(possible, 65535.0))
