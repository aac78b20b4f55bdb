# Splitting a table into balls (Xia et al. 2019), over one set of attributes after another.

cdef enum:
    TEAM_CELLS = 1 << 15     # a ball with fewer is not worth sharing
    LONE_CELLS = 1 << 21     # a ball with more would keep one thread from Ctrl-C
    ROUND_STEPS = 1 << 28
    LONE_STEPS = 1 << 30
    MOST_SORTED = 1024       # waiting balls; more come out even in any order

cdef enum:  # the splitter's buffers, before each thread's waiting balls and scratch
    QUEUE, FINAL, WAITING


cdef int larger_first(const void* first, const void* second) noexcept nogil:
    return (<const Ball*>second).size - (<const Ball*>first).size


@cython.final
cdef class Splitter:
    """With no `report`, it is one thread among others.

    With `uses_up`, balls overwrite the grid's cells and labels: new memory is slow to come by.
    """

    cdef Cells grid
    cdef Order order
    cdef Region region  # if balls hold rows by their radius
    cdef Overlaps overlaps  # if they are removed
    cdef Objects objects
    cdef Buffers lists
    cdef Worker* workers
    cdef int32_t* cluster_of  # by position; at the start of a final ball, its side
    cdef int32_t* moves       # likewise, and its size
    cdef Ball* balls          # the final ones, in an order that only the data decides
    cdef list kept_alive
    cdef object report
    cdef double purity, min_radius
    cdef Py_ssize_t n_rows, n_balls, n_steps, min_size, most_clusters, max_iter
    cdef Py_ssize_t most_lost  # rows outside pure balls of two or more, before it gives up
    cdef bint every_class, greatest_radius
    cdef int n_threads

    def __init__(
        self, Cells grid, Py_ssize_t most_columns, Py_ssize_t most_axes, settings, int n_threads,
        report, bint uses_up,
    ):
        cdef Py_ssize_t t, n = grid.n_rows, n_cells = n * (most_columns + 2)
        cdef Worker* worker
        self.grid, self.order, self.report = grid, Order(grid, report is not None), report
        self.purity, self.min_size = settings.purity - 1e-12, min(settings.min_size, INT32_MAX)
        self.min_radius = settings.min_radius and settings.min_radius * grid.per_unit + SLACK
        self.every_class, self.greatest_radius = settings.k == "classes", settings.radius == "max"
        self.n_rows, self.most_lost, self.max_iter = n, n, min(settings.max_iter, INT32_MAX)
        self.overlaps = Overlaps(grid) if settings.remove_overlaps else None
        self.n_threads = n_threads = threads_for(n_cells, n_threads)
        self.most_clusters = max(grid.n_classes, 2) if self.every_class else 2
        self.kept_alive, self.lists = [], Buffers(WAITING + 2 * n_threads)
        self.objects.squares = <double*>allocate(
            self.kept_alive, 16 * n + (4 if uses_up else 8) * (n_cells + BLOCK)
        )
        self.cluster_of = <int32_t*>(self.objects.squares + n)
        self.moves = self.cluster_of + n
        self.objects.sides[0] = self.moves + n + BLOCK
        self.objects.sides[1] = grid.cells if uses_up else self.objects.sides[0] + n_cells + BLOCK
        self.workers = <Worker*>allocate(self.kept_alive, n_threads * sizeof(Worker))
        cdef Py_ssize_t room = self.most_clusters * (most_axes + 1) + 1
        for t in range(n_threads):
            worker = &self.workers[t]
            worker.changes = <int64_t*>allocate(self.kept_alive, 5 * 8 * room + n // 8)
            worker.clusters.tallies = worker.changes + room
            worker.clusters.centers = <double*>worker.changes + 2 * room
            worker.clusters.planes = <double*>worker.changes + 3 * room
            worker.clusters.rough_plane = <float*>(worker.changes + 4 * room)
            worker.clusters.in_second = <uint32_t*>(worker.changes + 5 * room)
            worker.center.dense, worker.center.counts = <double*>worker.changes, NULL
            if grid.n_coded:
                worker.center.counts = <int32_t*>zeros(self.kept_alive, 4 * grid.n_axes)
            worker.waiting, worker.n_unpeeled = &self.lists.items[WAITING + 2 * t], 0
            worker.scratch = worker.waiting + 1

    cdef inline int team_for(self, Py_ssize_t n_rows) noexcept nogil:
        """Threads that share short columns write to the same cache lines."""
        return min(self.n_threads, (n_rows + CHUNK - 1) // CHUNK)

    cdef int load(self, const Py_ssize_t* attributes, Py_ssize_t n_attributes) except -1 nogil:
        """Begin with one ball of all rows."""
        self.order.arrange(attributes, n_attributes)
        cdef Py_ssize_t t, i, rank, size, label, start = 0, width = self.order.width
        cdef Ball whole = Ball(0, self.n_rows, 0, False)
        self.objects.width, self.objects.n_dense = width, self.order.n_dense
        self.objects.one = self.grid.one
        cdef int32_t* labels = column_of(&self.objects, whole, width)
        cdef const int32_t* rows
        for rank in range(self.grid.n_classes):
            label = self.order.class_at(rank)
            size = self.grid.sizes[self.grid.n_axes + label]
            for i in range(start, start + size):
                labels[i] = rank
            rows = self.grid.rows + self.grid.starts[self.grid.n_axes + label]
            memcpy(labels + self.n_rows + start, rows, 4 * size)
            start += size
        cdef int team = self.team_for(self.n_rows)
        if team == 1:
            self.load_share(whole, 0, 1)
        else:
            for t in prange(team, num_threads=team, schedule="static"):
                self.load_share(whole, t, team)
        for t in range(self.n_threads):
            self.workers[t].waiting.size, self.workers[t].n_lost, self.workers[t].work = 0, 0, 0
        self.n_steps = 0
        push(self.workers.waiting, whole)
        return 0

    cdef void load_share(self, Ball whole, Py_ssize_t member, int team) noexcept nogil:
        cdef Py_ssize_t a, first = self.n_rows * member // team
        cdef Py_ssize_t n = self.n_rows * (member + 1) // team - first
        cdef const int32_t* rows = column_of(&self.objects, whole, self.objects.width + 1) + first
        for a in range(self.objects.width):
            gather(
                column_of(&self.objects, whole, a) + first, self.grid.column(self.order.columns[a]),
                rows, n,
            )

    cdef inline bint is_certain(self, Ball ball, Run largest) noexcept nogil:
        """One object alone is no evidence."""
        return ball.size >= 2 and largest.size >= self.purity * ball.size

    cdef bint needs_split(self, Ball ball, bint is_pure, Worker* worker) noexcept nogil:
        cdef Center* center = &worker.center
        cdef double radius
        if self.region is not None:
            radius = find_radius(&self.objects, ball, self.greatest_radius, center)
            return not self.region.is_last(
                &self.objects, ball, worker, radius, self.purity, is_pure, worker - self.workers
            ) and ball.size >= self.min_size and radius > self.min_radius
        return (
            ball.size >= self.min_size
            and not is_pure
            and (
                self.min_radius == 0
                or find_radius(&self.objects, ball, self.greatest_radius, center) > self.min_radius
            )
        )

    cdef bint rest_needs_split(self, Peel* peel, Py_ssize_t largest, int thread) noexcept nogil:
        """True only if `needs_split` would be, and would keep no ball."""
        cdef double radius = least_radius(peel, self.greatest_radius)
        if peel.size < self.min_size or radius <= self.min_radius:
            return False
        if self.region is None:
            return largest < self.purity * peel.size
        cdef Census* census = self.region.censuses + thread
        cdef bint is_mixed = self.region.hold_all(
            census, peel.ball, peel.center, peel.size, radius + SLACK
        )
        peel.work += census.probe.work
        return is_mixed

    cdef bint peel(self, Ball ball, Worker* worker) noexcept nogil:
        """For a ball whose classes show no direction. Returns whether it made the clusters."""
        cdef Peel peel
        cdef const Objects* objects = &self.objects
        if objects.width != objects.n_dense + 1 or objects.one < LEAST_ONE or ball.is_crowded:
            return False
        if ball.size < LEAST_PEELED or not (self.region is None or self.region.censuses.is_strict):
            return False
        worker.n_unpeeled -= 1
        if worker.n_unpeeled >= 0 or not begin_peel(&peel, objects, ball, worker):
            return False
        list_twins(&peel, self.order)
        cdef int64_t most_work = PEEL_PASSES * CODED_STEPS * objects.width * ball.size
        cdef Py_ssize_t first, second, farthest = find_farthest(&peel, self.order)
        cdef (Py_ssize_t, Py_ssize_t) starts = two_largest(&peel)
        while is_parted_alone(&peel, farthest, starts[1] >= 0):
            take_level(&peel, farthest)
            first, second = two_largest(&peel)
            if first != starts[0] or second != starts[1]:
                break
            # Running sums lose their precision as the rest shrinks.
            if peel.work > most_work or peel.size < ball.size // 2:
                break
            farthest = find_farthest(&peel, self.order)
            if not self.rest_needs_split(&peel, peel.class_sizes[first], worker - self.workers):
                break
        worker.work += peel.work + most_work // 8
        worker.n_unpeeled = PEEL_PATIENCE if peel.n_pieces < 4 else 0
        return end_peel(&peel, &worker.clusters)

    cdef int find_clusters(self, Ball ball, Run largest, Worker* worker, int team) except -1 nogil:
        """Returns whether there are several."""
        cdef Clusters* clusters = &worker.clusters
        clusters.of_object = self.cluster_of + ball.start
        number_slots(&self.objects, ball, clusters, worker.center.counts)
        start_from_classes(&self.objects, ball, largest, clusters, self.every_class)
        cdef double apart = set_planes(clusters, clusters.stride - 1)
        if apart == 0 and self.peel(ball, worker):
            return True
        if apart <= COINCIDENT:
            start_from_farthest(&self.objects, ball, worker, self.order)
            set_planes(clusters, clusters.stride - 1)
        return run_k_means(&self.objects, ball, worker, team, self.max_iter)

    cdef int settle(self, Ball ball, Worker* worker, int team) except -1 nogil:
        """Put the ball's children among the waiting ones, or leave it as a final one."""
        cdef Run largest = largest_class(&self.objects, ball, -1)
        cdef bint is_pure = largest.size >= self.purity * ball.size
        if ball.is_crowded or self.needs_split(ball, is_pure, worker):
            if self.find_clusters(ball, largest, worker, team):
                make_children(&self.objects, ball, worker, team, self.moves + ball.start)
                return 0
        self.moves[ball.start], self.cluster_of[ball.start] = ball.size, ball.side
        if not (ball.is_crowded or self.is_certain(ball, largest)):
            worker.n_lost += ball.size
        return 0

    cdef void follow(self, Ball ball, Worker* worker) noexcept nogil:
        """Settle the ball and its children, depth first, while this round's work lasts."""
        push(worker.waiting, ball)
        while worker.waiting.size and worker.work < ROUND_STEPS and worker.n_lost <= self.most_lost:
            worker.waiting.size -= sizeof(Ball)
            self.settle((<Ball*>(worker.waiting.data + worker.waiting.size))[0], worker, 0)

    cdef Py_ssize_t n_lost(self) noexcept nogil:
        cdef Py_ssize_t t, total = 0
        for t in range(self.n_threads):
            total += self.workers[t].n_lost
        return total

    cdef Py_ssize_t take_waiting(self, Ball** queue) except -1 nogil:
        cdef Py_ssize_t t, n_bytes = 0
        cdef Buffer* waiting
        for t in range(self.n_threads):
            n_bytes += self.workers[t].waiting.size
            check_buffer(self.workers[t].waiting)
        queue[0], n_bytes = <Ball*>room_in(self.lists.items + QUEUE, n_bytes), 0
        for t in range(self.n_threads):
            self.n_steps += self.workers[t].work
            waiting, self.workers[t].work = self.workers[t].waiting, 0
            if waiting.size:
                memcpy(<char*>queue[0] + n_bytes, waiting.data, waiting.size)
            n_bytes, waiting.size = n_bytes + waiting.size, 0
        return n_bytes // sizeof(Ball)

    cdef int tell(self, const char* stage, Py_ssize_t done, Py_ssize_t total) except -1 nogil:
        if self.report is not None:
            with gil:
                PyErr_CheckSignals()
                self.report(stage.decode(), done, total)
        return 0

    cdef int settle_all(self) except -1 nogil:
        """In rounds. Threads share the rows of a large ball, and then take small balls whole."""
        cdef Ball* queue
        cdef Py_ssize_t i, n_left, n = self.take_waiting(&queue)
        cdef Py_ssize_t cells_each = (self.objects.width + 2) * self.most_clusters // 2
        cdef Py_ssize_t large = self.n_rows if self.report is None else LONE_CELLS // cells_each
        cdef bint any_large
        if self.n_threads > 1:
            large = min(large, max(TEAM_CELLS // cells_each, self.n_rows // (2 * self.n_threads)))
        while n and not self.gives_up():
            any_large = False
            for i in range(n):
                any_large |= queue[i].size > large
            if any_large:
                for i in range(n):
                    if queue[i].size > large and self.workers.work < ROUND_STEPS:
                        self.settle(queue[i], self.workers, self.team_for(queue[i].size))
                    else:
                        push(self.workers.waiting, queue[i])
            elif self.n_threads == 1:
                for i in range(n):
                    self.follow(queue[i], self.workers)
            else:
                if n <= MOST_SORTED:  # so that threads finish together
                    qsort(queue, n, sizeof(Ball), larger_first)
                for i in prange(n, num_threads=self.n_threads, schedule="dynamic"):
                    self.follow(queue[i], self.workers + threadid())
            n, n_left = self.take_waiting(&queue), 0
            for i in range(n):
                n_left += queue[i].size
            self.tell("rows in final balls", self.n_rows - n_left, self.n_rows)
        return 0

    cdef int list_balls(self) except -1 nogil:
        cdef Buffer* final = self.lists.items + FINAL
        cdef Py_ssize_t start = 0
        final.size = 0
        while start < self.n_rows:
            push(final, Ball(start, self.moves[start], self.cluster_of[start], False))
            start += self.moves[start]
        check_buffer(final)
        self.balls, self.n_balls = <Ball*>final.data, final.size // sizeof(Ball)
        return 0

    cdef inline Py_ssize_t chunk(self) noexcept nogil:
        return 1 + self.n_balls // (64 * self.n_threads)

    cdef int queue_crowded(self) except -1 nogil:
        """The balls that may be split and overlap one of another label."""
        cdef Py_ssize_t i, stop, start = 0, n = self.n_balls, n_asking = 0
        cdef Ball* balls = self.balls
        cdef int team = self.n_threads
        self.overlaps.measure_all(&self.objects, balls, n, self.greatest_radius, self.workers, team)
        for i in range(n):
            if balls[i].size >= self.min_size and self.overlaps.radii[i] > self.min_radius:
                balls[i].is_crowded, n_asking = True, n_asking + 1
        self.overlaps.prepare(n_asking, team, self.report is not None)
        cdef Py_ssize_t steps_each = n * self.overlaps.width // 8 + 1
        while start < n:
            stop = min(start + team + ROUND_STEPS // steps_each, n)
            if team == 1:
                for i in range(start, stop):
                    self.check_crowded(i, 0)
            else:
                for i in prange(start, stop, num_threads=team, schedule="guided"):
                    self.check_crowded(i, threadid())
            start = stop
            self.tell("balls checked for overlaps", stop, n)
        for i in range(n):
            if balls[i].is_crowded:
                push(self.workers.waiting, balls[i])
        self.n_steps += self.n_rows * self.objects.width + n_asking * steps_each
        return 0

    cdef inline void check_crowded(self, Py_ssize_t i, int thread) noexcept nogil:
        cdef Center* center = &self.workers[thread].center
        if self.balls[i].is_crowded:
            self.balls[i].is_crowded = self.overlaps.is_crowded(i, center, thread)

    cdef inline bint is_too_long(self) noexcept nogil:
        """For one thread among others, which may not hear Ctrl-C."""
        return self.report is None and self.n_steps > LONE_STEPS

    cdef inline bint gives_up(self) noexcept nogil:
        return self.n_lost() > self.most_lost or self.is_too_long()

    cdef int generate(self) except -1 nogil:
        """Returns whether it finished. Splitting for overlaps wins no lost row back."""
        cdef Py_ssize_t n_before = 0
        if self.overlaps is not None:
            self.overlaps.n_rounds = 0
        while True:
            self.settle_all()
            if self.gives_up():
                return False
            self.list_balls()
            if self.overlaps is None or self.n_balls == n_before:
                return True
            n_before = self.n_balls
            self.queue_crowded()
