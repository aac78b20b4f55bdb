"""The strongest rules of a set, for a terminal or a notebook."""

import html
from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.types import Array
from roughcore._common.wording import counted, visible

if TYPE_CHECKING:
    from roughcore.rules.rule_set import RuleSet

N_SHOWN = 20


def as_text(rules: "RuleSet", top: int | None) -> str:
    numbers = _strongest(rules, top)
    width = len(str(numbers.max(initial=0)))
    shown = rules[numbers]
    columns = numbers, shown.support, shown.confidence, shown.coverage
    lines = [
        f"  {number:>{width}}  {text}  (support {support:,}, "
        f"confidence {confidence:.3g}, coverage {coverage:.3g})"
        for text, number, support, confidence, coverage in zip(
            shown._model.texts(), *(column.tolist() for column in columns), strict=True
        )
    ]
    return "\n".join([_title(rules), *lines, *(f"  {rest}" for rest in _rest(rules, numbers))])


def as_html(rules: "RuleSet", top: int) -> str:
    import pandas as pd

    numbers = _strongest(rules, top)
    frame = rules[numbers].to_frame().set_axis(pd.Index(numbers))
    with pd.option_context("display.max_colwidth", None):
        cells = frame.to_html(float_format="{:.3g}".format, formatters={"then": visible})
    title, *rest = (f"<p>{html.escape(t)}</p>" for t in [_title(rules), *_rest(rules, numbers)])
    # The classes keep MathJax from setting what stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{cells}{"".join(rest)}</div>'


def _strongest(rules: "RuleSet", top: int | None) -> Array:
    top = len(rules) if top is None else check_count("top", top)
    return np.sort(np.argsort(-rules.support, kind="stable")[:top])


def _rest(rules: "RuleSet", shown: Array) -> list[str]:
    n_left = len(rules) - len(shown)
    return [f"and {n_left:,} more, with no greater support"] * (n_left > 0)


def _title(rules: "RuleSet") -> str:
    kind = "certain" if (rules.confidence == 1).all() else "possible"
    kind = kind if len(rules) else rules.parameters["kind"]
    how = "by LEM2" if rules.parameters["method"] == "lem2" else "from a reduct"
    of_all = counted(len(rules._model.table_attributes), "attribute")
    return f"{counted(len(rules), f'{kind} rule')} {how}, on {len(rules.attributes):,} of {of_all}"
