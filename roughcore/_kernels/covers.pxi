# Splitting blocks where a missing value matches anything: its row joins every part of its block.
#
# Blocks then overlap, and two rows match on the attributes exactly if they share one.

cdef enum:
    PLACED = -2           # in place of a group's label


cdef inline void join_group(Group* group, int32_t size, int32_t label) noexcept nogil:
    if size:
        group.label = label if group.size == 0 or group.label == label else MIXED
        group.size += size


cdef void cover_block(
    Blocks old, Py_ssize_t block, Column column, Group* groups, int32_t* codes, Blocks new,
    Py_ssize_t* n_rows, Py_ssize_t* n_blocks,
) noexcept nogil:
    """Append the mixed parts, or only count them if `new` has no rows. `groups` stay zeroed."""
    cdef Py_ssize_t i, j, n_parts = 0, n_kept = 0
    cdef Group* group
    cdef Group* unknown = &groups[column.missing]
    cdef int32_t code, size
    for i in range(old.starts[block], old.starts[block + 1]):
        code = code_at(column, old.rows[i])
        codes[n_parts] = code
        n_parts += (groups[code].size == 0) & (code != column.missing)
        join_group(&groups[code], 1, old.labels[i])
    for j in range(n_parts):
        join_group(&groups[codes[j]], unknown.size, unknown.label)
    if n_parts == 0:  # all are missing, and so they are the one part
        codes[0], n_parts = column.missing, 1
    for j in range(n_parts):
        group = &groups[codes[j]]
        size, group.size = group.size, 0
        if group.label == MIXED:
            if new.rows:
                group.label, group.key, codes[n_kept] = PLACED, n_rows[0], codes[j]
                new.starts[n_blocks[0]] = n_rows[0]
                n_kept += 1
            n_rows[0] += size
            n_blocks[0] += 1
    unknown.size = 0
    for i in range(old.starts[block], old.starts[block + 1] if n_kept else 0):
        code = code_at(column, old.rows[i])
        for j in range(n_kept if code == column.missing else groups[code].label == PLACED):
            group = &groups[codes[j] if code == column.missing else code]
            new.rows[group.key], new.labels[group.key] = old.rows[i], old.labels[i]
            group.key += 1
