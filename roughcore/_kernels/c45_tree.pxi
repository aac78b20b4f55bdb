# Growing, pruning and using a tree. Nodes keep no rows: each pass divides them again.
# A split leaves a weight of 2 or more in two branches, so the depth is under half the rows.

cdef struct Node:
    int32_t attribute         # among the tree's; -1 for a leaf
    int32_t first_child
    int32_t n_children
    int32_t n_rows            # as grown
    double threshold
    double gain
    double ratio
    double weight             # after pruning, like the shares
    int32_t first_share
    int32_t n_shares


cdef struct Share:
    Py_ssize_t label
    double weight


cdef struct Division:
    Item* items               # the rows with a value, branch by branch, then those without
    int32_t* starts           # by branch
    double* weights           # by branch
    Py_ssize_t n_missing
    double known_weight
    Item* branch              # room for one branch's rows
    uint32_t* lists           # and for its sorted lists


cdef inline Node* node_at(const Tree* tree, Py_ssize_t at) noexcept nogil:
    return <Node*>tree.buffers[NODES].data + at


cdef Py_ssize_t add_leaves(Tree* tree, Py_ssize_t count) noexcept nogil:
    """Where they begin, or -1. This may move all nodes."""
    cdef Node* nodes = <Node*>append(&tree.buffers[NODES], count * sizeof(Node))
    cdef Py_ssize_t i
    if nodes == NULL:
        return -1
    for i in range(count):
        nodes[i] = Node(-1, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    return nodes - node_at(tree, 0)


cdef inline bint divide_in_two(
    const double* values, double threshold, const Item* items, Py_ssize_t n, Division* division
) noexcept nogil:
    """The common case, which needs no weights. False if a value is missing."""
    cdef uint32_t* places = division.lists
    cdef Py_ssize_t i, n_left = 0, n_right = 0
    cdef bint is_left
    for i in range(n):
        is_left = values[items[i].row] <= threshold
        places[i] = n_left if is_left else n - 1 - n_right
        n_left += is_left
        n_right += values[items[i].row] > threshold
    if n_left + n_right < n:
        return False
    for i in range(n):
        division.items[places[i]] = items[i]
    division.starts[1], division.starts[2], division.n_missing = n_left, n, 0
    return True


cdef bint divide(
    Tree* tree, const Node* node, const Item* items, Py_ssize_t n, Py_ssize_t depth,
    Py_ssize_t n_lists, Division* division,
) noexcept nogil:
    cdef Py_ssize_t i, branch, n_branches = node.n_children
    division.items = <Item*>reserve(
        &tree.buffers[PER_DEPTH + depth],
        2 * n * sizeof(Item) + 12 * (n_branches + 3) + 4 * ((n_lists + 1) * n + SLACK),
    )
    if division.items == NULL:
        return False
    division.branch = division.items + n
    division.weights = <double*>(division.branch + n)
    division.starts = <int32_t*>(division.weights + n_branches + 3)
    division.lists = <uint32_t*>(division.starts + n_branches + 3)
    cdef uint32_t* branches = division.lists
    cdef const double* values = tree.values + node.attribute * tree.n_train
    cdef bint nominal = tree.table[tree.attributes[node.attribute]].nominal
    cdef double value
    memset(division.weights, 0, 12 * (n_branches + 3))
    if not nominal and divide_in_two(values, node.threshold, items, n, division):
        return True
    for i in range(n):
        value = values[items[i].row]
        branch = <Py_ssize_t>value if nominal and value == value else value > node.threshold
        branches[i] = branch = branch if value == value else n_branches
        division.starts[branch + 2] += 1
        division.weights[branch] += items[i].weight
    division.n_missing, division.known_weight = division.starts[n_branches + 2], 0
    for branch in range(n_branches):
        division.starts[branch + 2] += division.starts[branch + 1]
        division.known_weight += division.weights[branch]
    for i in range(n):
        division.items[division.starts[branches[i] + 1]] = items[i]
        division.starts[branches[i] + 1] += 1
    return True


cdef inline Py_ssize_t rows_of(
    const Division* division, Py_ssize_t branch, Py_ssize_t n_branches, const Item** items
) noexcept nogil:
    """A branch's own rows, and its share of those without a value."""
    cdef Py_ssize_t i, n = division.starts[branch + 1] - division.starts[branch]
    items[0] = division.items + division.starts[branch]
    if division.n_missing == 0:
        return n
    cdef double share = 1.0 / n_branches
    if division.known_weight > TOLERANCE:
        share = division.weights[branch] / division.known_weight
    if share <= TOLERANCE:
        return n
    memcpy(division.branch, items[0], n * sizeof(Item))
    items[0] = division.branch
    for i in range(division.n_missing):
        division.branch[n + i] = division.items[division.starts[n_branches] + i]
        division.branch[n + i].weight *= share
    return n + division.n_missing


cdef double threshold_for(Tree* tree, Py_ssize_t j, const uint32_t* entries) noexcept nogil:
    """The largest training value that is not above the middle of the cut, with its tolerance."""
    cdef const double* values = load_values(tree, j)
    cdef const uint32_t* everything = tree.lists + j * tree.n_train
    cdef Py_ssize_t half, cut = tree.candidates[j].least & CUT, n = tree.n_train
    cdef double low = values[row_of(entries[cut])], high = values[row_of(entries[cut + 1])]
    cdef double margin = tree.table[tree.attributes[j]].gap / 10
    cdef double middle = low / 2 + high / 2 + margin
    while n > 1:
        half = n // 2
        everything += half if values[row_of(everything[half])] <= middle else 0
        n -= half
    return (values[row_of(everything[0])] if middle < high else low) + margin


cdef double grow(
    Tree* tree, Py_ssize_t at, const Item* items, Py_ssize_t n, const uint32_t* parent_lists,
    Py_ssize_t parent_rows, uint32_t* lists, Py_ssize_t depth,
) noexcept nogil:
    """Returns the training errors of the subtree as grown. One that saves none stays a leaf."""
    cdef Totals totals = weigh_classes(tree, items, n)
    cdef double errors = totals.weight - totals.largest
    cdef Py_ssize_t i, j = -1
    if totals.weight >= 4 - TOLERANCE and errors >= TOLERANCE:
        if parent_lists != NULL:
            mark_rows(tree, items, n)
            keep_marked(tree, parent_lists, tree.n_attributes * parent_rows, lists)
        for i in range(n):
            tree.weights[items[i].row] = items[i].weight
        j = best_split(tree, &totals, lists)
    clear_classes(tree, &totals)
    if j < 0:
        return errors

    cdef Candidate best = tree.candidates[j]
    cdef Node node = Node(j, 0, best.n_levels, n, 0, best.gain, best.ratio, 0, 0, 0)
    if not tree.table[tree.attributes[j]].nominal:
        node.n_children, node.threshold = 2, threshold_for(tree, j, lists + j * n)
    node.first_child = add_leaves(tree, node.n_children)
    cdef Division division
    if node.first_child < 0:
        return errors
    if not divide(tree, &node, items, n, depth, tree.n_attributes, &division):
        return errors
    cdef const Item* branch
    cdef Py_ssize_t size
    cdef double subtree_errors = 0
    for i in range(node.n_children):
        size = rows_of(&division, i, node.n_children, &branch)
        subtree_errors += grow(
            tree, node.first_child + i, branch, size, lists, n, division.lists, depth + 1
        )
    if subtree_errors < errors - 1e-3:
        node_at(tree, at)[0] = node
    return subtree_errors


cdef double added_errors(double weight, double errors) noexcept nogil:
    """How many more errors a leaf may make, at confidence 0.25."""
    cdef double base, rate, z = 0.6744897501960817
    if errors < 1:
        base = weight * (1 - pow(0.25, 1 / weight))
        return base + errors * (added_errors(weight, 1) - base) if errors > 0 else base
    if errors + 0.5 >= weight:
        return max(weight - errors, 0.0)
    rate = (errors + 0.5) / weight
    return weight * (
        rate + z * z / (2 * weight)
        + z * sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
    ) / (1 + z * z / weight) - errors


cdef inline double leaf_estimate(const Totals* totals) noexcept nogil:
    cdef double errors = totals.weight - totals.largest
    return errors + added_errors(totals.weight, errors) if totals.weight >= TOLERANCE else 0


cdef double estimate(
    Tree* tree, Py_ssize_t at, const Item* items, Py_ssize_t n, Py_ssize_t depth
) noexcept nogil:
    """The errors to expect of a subtree if it got these rows."""
    cdef const Node* node = node_at(tree, at)
    cdef Totals totals
    cdef Division division
    cdef const Item* branch
    cdef Py_ssize_t i, size
    cdef double errors = 0
    if node.attribute < 0 or not divide(tree, node, items, n, depth, 0, &division):
        totals = weigh_classes(tree, items, n)
        clear_classes(tree, &totals)
        return leaf_estimate(&totals)
    for i in range(node.n_children):
        size = rows_of(&division, i, node.n_children, &branch)
        errors += estimate(tree, node.first_child + i, branch, size, depth + 1) if size else 0
    return errors


cdef double prune(
    Tree* tree, Py_ssize_t at, const Item* items, Py_ssize_t n, Py_ssize_t depth
) noexcept nogil:
    """Keep the subtree, make it a leaf, or raise its largest child. Returns its estimate."""
    cdef Node* node = node_at(tree, at)
    cdef Totals totals = weigh_classes(tree, items, n)
    cdef Share* shares = <Share*>append(&tree.buffers[SHARES], totals.n_classes * sizeof(Share))
    cdef Py_ssize_t i, size, largest = 0
    node.weight, node.n_shares = totals.weight, 0 if shares == NULL else totals.n_classes
    node.first_share = tree.buffers[SHARES].size // sizeof(Share) - node.n_shares
    for i in range(node.n_shares):
        shares[i] = Share(tree.classes[i], tree.class_weights[tree.classes[i]])
    clear_classes(tree, &totals)
    cdef double as_leaf = leaf_estimate(&totals), as_tree = 0, most = 0
    cdef Division division
    cdef const Item* branch
    if node.attribute < 0 or not divide(tree, node, items, n, depth, 0, &division):
        return as_leaf

    for i in range(node.n_children):
        size = rows_of(&division, i, node.n_children, &branch)
        as_tree += prune(tree, node.first_child + i, branch, size, depth + 1)
        if node_at(tree, node.first_child + i).weight >= most - TOLERANCE:
            largest, most = node.first_child + i, node_at(tree, node.first_child + i).weight
    cdef double margin = 0.1 + TOLERANCE, as_child = as_leaf
    if node_at(tree, largest).attribute >= 0:
        as_child = estimate(tree, largest, items, n, depth)
    if as_leaf <= as_tree + margin and as_leaf <= as_child + margin:
        node.attribute = -1
        return as_leaf
    if as_child <= as_tree + margin:
        node[0] = node_at(tree, largest)[0]
        return prune(tree, at, items, n, depth)
    return as_tree


cdef bint build_tree(
    Tree* tree, const int32_t* attributes, Py_ssize_t n_attributes, const int32_t* train,
    Py_ssize_t n,
) noexcept nogil:
    """False if memory ran out."""
    tree.attributes, tree.n_attributes, tree.n_train = attributes, n_attributes, n
    tree.buffers[NODES].size = tree.buffers[SHARES].size = 0
    cdef Item* items = <Item*>reserve(
        &tree.buffers[PER_DEPTH], n * sizeof(Item) + 4 * (n_attributes * n + SLACK)
    )
    if items == NULL or not allocate(tree) or add_leaves(tree, 1) < 0:
        return False
    cdef uint32_t* lists = <uint32_t*>(items + n)
    cdef Py_ssize_t i
    tree.train, tree.lists = train, lists
    for i in range(n):
        items[i], tree.labels[i] = Item(i, 1), tree.table_labels[train[i]]
        if tree.table[0].order != NULL:
            tree.entries[train[i]] = tree.labels[i] << 16 | i
    tree.only_many_levels = True
    mark_rows(tree, items, n)
    for i in range(n_attributes):
        list_attribute(tree, i, lists + i * n)
        tree.only_many_levels &= has_many_levels(tree, i)
    grow(tree, 0, items, n, NULL, 0, lists, 1)
    prune(tree, 0, items, n, 1)
    return True


cdef Py_ssize_t vote(
    Tree* tree, Py_ssize_t at, Py_ssize_t row, double weight, Py_ssize_t n_classes
) noexcept nogil:
    """Add the leaves' class shares to the class weights. Returns how many classes have any."""
    cdef const Node* node = node_at(tree, at)
    cdef const Node* child
    cdef const double* levels
    cdef Py_ssize_t i, low, high
    cdef double value
    while node.attribute >= 0:
        value = value_at(&tree.table[tree.attributes[node.attribute]], row)
        if value != value:
            for i in range(node.first_child, node.first_child + node.n_children):
                if node_at(tree, i).weight > TOLERANCE:
                    n_classes = vote(
                        tree, i, row, weight * node_at(tree, i).weight / node.weight, n_classes
                    )
            return n_classes
        low = value > node.threshold
        if tree.table[tree.attributes[node.attribute]].nominal:
            levels, low, high = tree.levels + node.attribute * tree.n_train, 0, node.n_children - 1
            while low < high:
                i = (low + high) // 2
                low, high = (i + 1, high) if levels[i] < value else (low, i)
            if levels[low] != value:
                break
        child = node_at(tree, node.first_child + low)
        if child.weight <= TOLERANCE:  # an empty leaf predicts as its parent would
            break
        node = child
    cdef const Share* shares = <const Share*>tree.buffers[SHARES].data + node.first_share
    for i in range(node.n_shares):
        tree.classes[n_classes] = shares[i].label
        tree.class_weights[shares[i].label] += weight * shares[i].weight / node.weight
        n_classes += tree.moved[shares[i].label] == 0
        tree.moved[shares[i].label] = 1
    return n_classes


cdef Py_ssize_t predict(Tree* tree, Py_ssize_t row) noexcept nogil:
    """The likeliest class of a row of the table; the first of equals."""
    cdef Py_ssize_t i, label, best = tree.n_classes, n_classes = vote(tree, 0, row, 1, 0)
    cdef double most = 0
    for i in range(n_classes):
        most = max(most, tree.class_weights[tree.classes[i]])
    for i in range(n_classes):
        label = tree.classes[i]
        if tree.class_weights[label] >= most - TOLERANCE:
            best = min(best, label)
        tree.class_weights[label] = tree.moved[label] = 0
    return best if n_classes else 0
