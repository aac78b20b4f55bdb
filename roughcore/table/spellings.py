"""How text spells numbers, dates, amounts and missing values."""

import re
from decimal import Decimal
from numbers import Real

import numpy as np

MISSING_ANYWHERE = ("", "?")
MISSING_AMONG_NUMBERS = frozenset(
    {"na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", "<na>", "#n/a", "#na"}
    | {"<null>", "\\n", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
)

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"""(?: \d{{4}} ([-/.]) \d\d? \1 \d\d?
           | \d\d? ([-/.]) \d\d? \2 (?:\d{{4}} | \d\d)
           | \d\d?\.? [- ] {_MONTH} \.? [- ] \d{{2,4}}
           | {_MONTH} \.? [ ] \d\d? ,? [ ] \d{{4}}
         ) (?: ,? [T ] \d\d? : \d\d .* )?
         | [012]?\d : [0-5]\d (?: : [0-5]\d (?:\.\d+)? )? (?: [ ]? [ap]m )?""",
    re.VERBOSE | re.IGNORECASE,
)
AMOUNT = re.compile(
    r"[-+(]?[$€£¥]\s?-?[\d.,]+\)?|[-+]?[\d.,]+(?:\s?[%$€£¥°]\w?|\s[^\W\d]\S{0,5})|-?\d+[.,]\d+\w{0,3}"
)
ZERO_PADDED = re.compile(r"0\d+")
_GROUPING = "[ '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}%s]"


def _number_pattern(decimal: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:{_GROUPING % ',.'.replace(decimal, '')}\d{{3}})+"
    mark = re.escape(decimal)
    digits = rf"(?:(?:{grouped}|\d+)(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+\N{{MINUS SIGN}}]?(?:{digits}|inf(?:inity)?)", re.IGNORECASE | re.ASCII)


NUMBER = {decimal: _number_pattern(decimal) for decimal in ".,"}
# These search a whole column at once, with a zero before each cell.
ANY_NUMBER = {m: re.compile(rf"\0{p.pattern}(?![^\0])", p.flags) for m, p in NUMBER.items()}
ANY_ZERO_PADDED = re.compile(r"\0[0][0-9]{1,290}(?![^\0])")
_TO_PYTHON = {
    decimal: str.maketrans(
        dict.fromkeys(_GROUPING[1:-3] + ",.") | {decimal: ".", "\N{MINUS SIGN}": "-"}
    )
    for decimal in ".,"
}


def parse_number(cell: object, decimal: str) -> int | float | None:
    """The number that a cell is or spells, with or without thousands separators."""
    if isinstance(cell, str):
        if not NUMBER[decimal].fullmatch(cell) or len(cell) > 400:
            return None
        plain = cell.translate(_TO_PYTHON[decimal])
        return int(plain) if plain.lstrip("+-").isdigit() and len(plain) < 300 else float(plain)
    if isinstance(cell, bool | np.bool_ | np.timedelta64) or not isinstance(cell, Real | Decimal):
        return None
    return int(cell) if isinstance(cell, int | np.integer) else float(cell)


def is_missing_word(cell: object) -> bool:
    return isinstance(cell, str) and cell.lower() in MISSING_AMONG_NUMBERS
