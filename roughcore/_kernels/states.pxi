# Refinement on one thread, for kernels that give each thread a search of its own.

cdef struct State:
    Blocks blocks
    Py_ssize_t n_blocks


cdef State split_state(
    State state, Blocks target, const Column* columns, const int32_t** attributes,
    const int32_t* end, Buffer* scratch,
) noexcept nogil:
    """Refine by as many attributes as fit one key, and move `attributes` past them."""
    cdef Key key
    cdef Chunk chunk = Chunk(0, state.n_blocks, 0, 0)
    cdef uint64_t most = (<uint64_t>1 << 63) // state.n_blocks
    key.by_row, key.coarse, key.fine_bits, key.n_digits, key.radix = NULL, False, 0, 0, 1
    while attributes[0] < end and key.n_digits < MAX_DIGITS and (
        key.radix <= most // columns[attributes[0][0]].n_codes
    ):
        key.digits[key.n_digits] = columns[attributes[0][0]]
        key.radix *= key.digits[key.n_digits].n_codes
        key.n_digits += 1
        attributes[0] += 1
    split_chunk(state.blocks, target, &chunk, &key, scratch)
    target.starts[chunk.kept_blocks] = chunk.kept_rows
    return State(target, chunk.kept_blocks)
