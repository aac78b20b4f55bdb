"""Users' names as labels: short, distinct, never markup, and in a font that has their letters."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from roughcore._common.wording import visible


def shortened(names: Iterable[object], most: int) -> list[str]:
    """At most about `most` letters wide. Long names lose their middle, unless they differ there."""
    texts = [visible(name) for name in names]
    short = [_without_middle(text, most) for text in texts]
    alike = defaultdict[str, set[str]](set)
    for text, label in zip(texts, short, strict=True):
        alike[label].add(text)
    for at, (text, label) in enumerate(zip(texts, short, strict=True)):
        if others := alike[label] - {text}:
            shared = max(_n_shared(text, other) for other in others)
            head = _start(text, most // 3)
            rest = text[max(shared - most // 4, len(head)) :]
            kept = _start(rest, most - most // 3 - 2)
            short[at] = f"{head}…{kept}{'…' * (kept != rest)}"
    return short


def _n_shared(text: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b)
    return next(differences, min(len(text), len(other)))


def _start(text: str, most: int) -> str:
    widths = (1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text[:most])
    return text[: sum(total <= most for total in accumulate(widths))]


def _without_middle(text: str, most: int) -> str:
    if _start(text, most) == text:
        return text
    tail = most * 2 // 5
    return f"{_start(text, most - tail - 1)}…{_start(text[::-1], tail)[::-1]}"


def text_style(texts: Sequence[str], **more: Any) -> dict[str, Any]:
    """Properties under which Matplotlib draws these as they are written."""
    from matplotlib import rcParams
    from matplotlib.font_manager import FontProperties, findfont

    families = list(rcParams["font.family"])
    lacking = {ord(letter) for text in texts for letter in text if not letter.isascii()}
    lacking -= _letters(findfont(FontProperties()))
    for family, letters in _installed_fonts() if lacking else ():
        if not lacking.isdisjoint(letters):
            families.append(family)
            lacking -= letters
    return {"parse_math": False, "usetex": False, "fontfamily": families, **more}


@cache
def _letters(font_file: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(FT2Font(font_file).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list of fonts outlives their files
        return frozenset()


@cache
def _installed_fonts() -> list[tuple[str, frozenset[int]]]:
    """Upright ones of normal weight: those without serifs first, and then the largest."""
    from matplotlib.font_manager import fontManager

    files = {
        font.name: font.fname
        for font in sorted(fontManager.ttflist, key=lambda font: font.fname)
        if (font.style, font.weight, font.stretch) == ("normal", 400, "normal")
        and not re.search("Last ?Resort|Emoji", font.name)  # boxes, and bitmaps
    }
    fonts = [(name, _letters(file)) for name, file in files.items()]
    return sorted(fonts, key=lambda font: ("Sans" not in font[0], -len(font[1]), font[0]))
