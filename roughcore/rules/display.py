"""The strongest rules of a set, for a terminal or a notebook."""

import html
from typing import TYPE_CHECKING

import numpy as np

from roughcore._common.arguments import check_count
from roughcore._common.types import Array
from roughcore._common.wording import counted, visible
from roughcore.rules.bulk import spelled

if TYPE_CHECKING:
    from roughcore.rules.rule_set import RuleSet

N_SHOWN = 20


def as_text(rules: "RuleSet", top: int | None) -> str:
    numbers = _strongest(rules, top)
    width = len(str(numbers.max(initial=0)))
    shown = rules[numbers]
    lines = [
        f"  {str(number).rjust(width)}  {text}  (support {support}, "
        f"confidence {confidence}, coverage {coverage})"
        for number, text, support, confidence, coverage in zip(
            numbers.tolist(),
            shown._model.texts(),
            spelled(shown.support, "{:,}".format),
            spelled(shown.confidence, "{:.3g}".format),
            spelled(shown.coverage, "{:.3g}".format),
            strict=True,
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
