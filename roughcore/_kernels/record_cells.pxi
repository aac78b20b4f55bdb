# The cells of rows that `scan_records` has passed, so that every cell ends before the text does.
#
# One pass parses the numbers and notes where each cell of text begins. A second, down each column
# of text, numbers its distinct cells by hashing. Only those become Python strings.

cpdef enum Reading:
    SKIPPED
    INTEGERS
    REALS
    WORDS


cdef enum:
    MOST_DIGITS = 19      # that fit 64 bits
    EXACT_POWERS = 22     # of ten, in a double
    LONGEST_NUMBER = 400
    ROWS_AHEAD = 32
    CACHED_WORDS = 2000

cdef double[EXACT_POWERS + 1] TENS = [float(int(f"1{'0' * n}")) for n in range(EXACT_POWERS + 1)]
cdef double[2] SIGNS = [1, -1]

ctypedef const uint8_t* Cursor


cdef struct Word:
    Cursor start
    Py_ssize_t length
    uint64_t hashed


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline Cursor add_digits(Cursor at, uint64_t* number) noexcept nogil:
    while is_digit(at[0]):
        number[0] = 10 * number[0] + (at[0] - c"0")
        at += 1
    return at


cdef double rounded_slowly(Cursor start, Cursor stop, int64_t exponent) noexcept nogil:
    """The C library gets no decimal mark, which it would take from the locale."""
    cdef char spelled[LONGEST_NUMBER + 32]
    cdef Py_ssize_t i, n = 0
    for i in range(stop - start):
        spelled[n] = start[i]
        n += is_digit(start[i])
    snprintf(spelled + n, 32, "e%d", <int>exponent)
    return strtod(spelled, NULL)


cdef inline double rounded(uint64_t digits, int64_t exponent) noexcept nogil:
    """The double nearest to digits * 10^exponent, or -1 where doubles cannot tell which it is."""
    if not -EXACT_POWERS <= exponent <= EXACT_POWERS:
        return -1
    cdef double high = <double>digits, power = TENS[-exponent if exponent < 0 else exponent]
    if not digits >> 53:  # both are exact, so one operation rounds once (Clinger 1990)
        return high * power if exponent > 0 else high / power
    if exponent > 0:
        return -1
    cdef double quotient = high / power
    cdef double rest = (fma(-quotient, power, high) + <int64_t>(digits - <uint64_t>high)) / power
    cdef double nearest = quotient + rest * (1 - 1e-9)
    return nearest if nearest == quotient + rest * (1 + 1e-9) else -1


cdef inline Cursor read_integer(Cursor at, int64_t* value) noexcept nogil:
    """Past the number, or NULL. The scan has seen to it that there are few digits."""
    cdef int64_t sign = 1 - 2 * (at[0] == c"-")
    cdef uint64_t digits = 0
    cdef Cursor start = at + ((at[0] == c"-") | (at[0] == c"+"))
    at = add_digits(start, &digits)
    value[0] = <int64_t>(sign * digits)
    return at if at > start else NULL


cdef inline Cursor read_real(Cursor at, int mark, double* value) noexcept nogil:
    """Past the number, or NULL."""
    cdef double size, sign = SIGNS[at[0] == c"-"]  # a branch would be mispredicted
    cdef uint64_t digits = 0
    cdef int64_t power = 0
    cdef Cursor start = at + ((at[0] == c"-") | (at[0] == c"+"))
    cdef Cursor point = add_digits(start, &digits)
    cdef Cursor stop = add_digits(point + 1, &digits) if point[0] == mark else point
    cdef Py_ssize_t n_places = stop - point - (stop > point), n_digits = point - start + n_places
    if not 0 < n_digits < LONGEST_NUMBER:
        return NULL
    at = stop
    if at[0] | 32 == c"e":
        at = read_integer(at + 1, &power)
        if at == NULL or at - stop > 9:
            return NULL
    while n_digits > MOST_DIGITS and (start[0] == c"0" or start[0] == mark):
        n_digits, start = n_digits - (start[0] == c"0"), start + 1
    size = rounded(digits, power - n_places) if n_digits <= MOST_DIGITS else -1
    value[0] = sign * (size if size >= 0 else rounded_slowly(start, stop, power - n_places))
    return at


cdef inline uint64_t packed(Cursor start, Py_ssize_t length) noexcept nogil:
    """Up to 8 bytes as one number. Text holds no zero bytes."""
    cdef uint64_t word = 0
    cdef Py_ssize_t i
    for i in range(length):
        word = word << 8 | start[i]
    return word


@cython.final
cdef class CellReader:
    """`gaps` are the short words that stand for a missing number."""

    cdef bytes text
    cdef Cursor data
    cdef int mark
    cdef bint by_spaces, ends_numbers
    cdef uint8_t is_end[256]
    cdef uint8_t is_blank[256]
    cdef const uint64_t[::1] gaps

    def __init__(self, bytes text, uint8_t separator, uint8_t mark, gaps):
        cdef int byte
        self.text, self.data, self.by_spaces = text, text, separator == c" "
        self.ends_numbers = separator not in b"0123456789+-eE"
        self.mark = -1 if mark == separator else mark
        for byte in range(256):
            self.is_end[byte] = ends_cell(byte, separator)
            self.is_blank[byte] = (byte == c" " or byte == c"\t") and not self.is_end[byte]
        self.gaps = np.array([int.from_bytes(gap, "big") for gap in gaps], np.uint64)

    cdef inline Cursor end_of(self, Cursor at) noexcept nogil:
        if at[0] == c'"':
            at += 1
            while not closes_quote(at):
                at += 1 + (at[0] == c'"')
        while not self.is_end[at[0]]:
            at += 1
        return at

    cdef inline Cursor past_blanks(self, Cursor at) noexcept nogil:
        while self.is_blank[at[0]]:
            at += 1
        return at

    cdef inline Cursor number(self, Cursor at, bint is_real, int64_t* value) noexcept nogil:
        cdef double real = 0
        if is_real:
            at = read_real(at, self.mark, &real)
            memcpy(value, &real, 8)
            return at
        return read_integer(at, value)

    cdef bint odd_number(
        self, Cursor start, Cursor stop, bint is_real, int64_t* value
    ) noexcept nogil:
        """Whether this is a number in quotes or blanks, or a missing one."""
        if stop - start > 1 and start[0] == c'"' and (stop - 1)[0] == c'"':
            start, stop = start + 1, stop - 1
        cdef uint64_t word = packed(start, stop - start) if stop - start <= LONGEST_GAP else 1
        cdef double missing = NAN
        cdef Py_ssize_t i
        for i in range(self.gaps.shape[0] if is_real else 0):
            if word == self.gaps[i]:
                memcpy(value, &missing, 8)
                return True
        start = self.number(self.past_blanks(start), is_real, value)
        return start != NULL and self.past_blanks(start) == stop

    def read(
        self, const int64_t[:] starts, const uint8_t[::1] readings, const Py_ssize_t[::1] slots,
        int64_t[:, :] integers, int64_t[:, :] reals, int64_t[:, :] words,
    ):
        """Column j of the rows at `starts` goes to slots[j] of its block: as integers, as the bits
        of doubles, or as the places of its words. Returns which are not numbers after all.
        """
        result = np.zeros(readings.shape[0], np.uint8)
        cdef uint8_t[::1] failed = result
        cdef Py_ssize_t row, column
        cdef Cursor at, stop
        cdef int64_t value = 0
        cdef uint8_t reading
        with nogil:
            for row in range(starts.shape[0]):
                at = self.data + starts[row]
                for column in range(readings.shape[0]):
                    while at[0] == c" " or (self.by_spaces and at[0] == c"\t"):
                        at += 1
                    reading = readings[column]
                    if reading == INTEGERS or reading == REALS:
                        stop = self.number(at, reading == REALS, &value)
                        if stop == NULL or not (self.is_end[stop[0]] & self.ends_numbers):
                            stop = self.end_of(at)
                            if not self.odd_number(at, stop, reading == REALS, &value):
                                failed[column] = True
                    else:
                        stop, value = self.end_of(at), at - self.data
                    if reading == REALS:
                        reals[slots[column], row] = value
                    elif reading == INTEGERS:
                        integers[slots[column], row] = value
                    elif reading == WORDS:
                        words[slots[column], row] = value
                    at = stop + 1
        return result.view(bool)

    cdef inline Word word_at(self, Cursor start) noexcept nogil:
        cdef Word word = Word(start, self.end_of(start) - start, 0)
        cdef Py_ssize_t i = 0
        if start[0] == c'"' and memchr(start + 1, c'"', word.length - 1) == start + word.length - 1:
            word.start, word.length = start + 1, word.length - 2
        while i < word.length:
            word.hashed ^= (word.hashed >> 32) ^ packed(word.start + i, min(word.length - i, 8))
            word.hashed, i = word.hashed * GOLDEN, i + 8
        return word

    cdef void number_words(
        self, int64_t* cells, Py_ssize_t n_rows, Buffer* found, Buffer* table
    ) noexcept nogil:
        cdef Py_ssize_t row, i, slot, n_words = 0, n_slots = 0, first = found.size // sizeof(Word)
        cdef int shift = 60
        cdef uint32_t* slots = NULL
        cdef Word* words = NULL
        cdef Word word
        cdef Word* other
        cdef Word ahead[ROWS_AHEAD]
        cdef Py_ssize_t n_ahead
        for row in range(n_rows):
            if 4 * n_words >= n_slots:
                shift -= 2
                n_slots = <Py_ssize_t>1 << (64 - shift)
                slots = <uint32_t*>reserve(table, 4 * n_slots)
                if slots == NULL or reserve(found, (first + n_slots // 4) * sizeof(Word)) == NULL:
                    return
                words = <Word*>found.data + first
                memset(slots, 0, 4 * n_slots)
                for i in range(n_words):
                    slot = words[i].hashed >> shift
                    while slots[slot]:
                        slot = (slot + 1) & (n_slots - 1)
                    slots[slot] = i + 1
            if row % ROWS_AHEAD == 0:  # so that the fetches of these rows overlap
                n_ahead = min(n_rows - row, <Py_ssize_t>ROWS_AHEAD)
                for i in range(n_ahead):
                    prefetch(self.data + cells[min(row + i + ROWS_AHEAD, n_rows - 1)])
                    ahead[i] = self.word_at(self.data + cells[row + i])
                    prefetch(slots + (ahead[i].hashed >> shift))
                for i in range(n_ahead if n_words > CACHED_WORDS else 0):
                    prefetch(words + max(slots[ahead[i].hashed >> shift], 1u) - 1)
            word = ahead[row % ROWS_AHEAD]
            slot = word.hashed >> shift
            while slots[slot]:
                other = words + slots[slot] - 1
                # The hash of one round is a bijection.
                if other.hashed == word.hashed and other.length == word.length and (
                    word.length <= 8 or memcmp(other.start, word.start, word.length) == 0
                ):
                    break
                slot = (slot + 1) & (n_slots - 1)
            if not slots[slot]:
                words[n_words] = word
                n_words += 1
                slots[slot] = n_words
            cells[row] = slots[slot] - 1
        found.size += n_words * sizeof(Word)

    def words(self, int64_t[:, ::1] cells, const Py_ssize_t[::1] few):
        """Turn places into codes, by order of appearance. Returns each column's distinct cells,
        or None if they are no more than its `few`. Only a plain pair of quotes is taken off.
        """
        cdef Buffers memory = Buffers(2)
        cdef Py_ssize_t[::1] stops = np.zeros(cells.shape[0] + 1, np.intp)
        cdef Py_ssize_t c, i
        with nogil:
            for c in range(cells.shape[0]):
                self.number_words(&cells[c, 0], cells.shape[1], memory.items, memory.items + 1)
                stops[c + 1] = memory.items.size // sizeof(Word)
        memory.check()
        cdef Word* found = <Word*>memory.items.data
        return [
            [
                (<const char*>found[i].start)[:found[i].length].decode("utf-8")
                for i in range(stops[c], stops[c + 1])
            ]
            if stops[c + 1] - stops[c] > few[c] else None
            for c in range(cells.shape[0])
        ]
