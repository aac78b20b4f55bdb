"""How many of the ranked attributes to keep."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from roughcore._common.arguments import check_choice, check_count, check_number
from roughcore._common.types import Array, Mask
from roughcore.table.cuts import Cuts

CUTOFFS = ("permutation", "contrast", "fast", "two_means")


def fast_cutoff(scores: Any, *, repeats: int = 1) -> int:
    """How many to keep: the N for which the top N come nearest to all the score in no attributes.

    It minimizes (1 - share of the score in the top N)^2 + (N / d)^2, and each further repeat does
    so among those kept. One pass keeps a large share of pure noise, so this is no test.

    Examples
    --------
    >>> fast_cutoff([9, 0.1, 8, 0.2, 0.1, 0.1])
    2
    """
    kept = _descending(scores)
    for _ in range(check_count("repeats", repeats, least=1)):
        if not kept.any():
            return 0
        if len(kept) == 1:
            break
        shares = np.cumsum(kept) / kept.sum()
        distances = (1 - shares) ** 2 + (np.arange(1, len(kept) + 1) / len(kept)) ** 2
        kept = kept[: int(np.argmax(distances <= distances.min() + 1e-12)) + 1]
    return len(kept)


def two_means_cutoff(scores: Any) -> int:
    """How many are in the upper of the two clusters that fit the scores best; 0 if all tie."""
    ordered = _descending(scores)
    if not len(ordered) or ordered[0] == ordered[-1]:
        return 0
    sizes = np.arange(1.0, len(ordered))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (sizes * sizes[::-1])
    return int(np.argmax(between >= between.max() * (1 - 1e-12))) + 1


def _descending(scores: Any) -> Array:
    values = np.asarray(scores, dtype=float)
    if values.ndim != 1 or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("scores must be a list of finite numbers that are not negative")
    return np.sort(values)[::-1]


class Verdict(NamedTuple):
    support: Mask | None = None
    pvalues: Array | None = None
    reason: str | None = None
    """Why nothing is selected."""


class Cutoff(NamedTuple):
    """A checked choice of cutoff."""

    name: str | None
    n_permutations: int
    alpha: float
    false_share: float
    repeats: int

    @classmethod
    def checked(
        cls,
        cuts: Cuts | None,
        name: str | None,
        n_permutations: int | None,
        alpha: float,
        false_share: float,
        repeats: int,
        *,
        default_permutations: int,
    ) -> "Cutoff":
        name = "permutation" if name == "auto" else name
        if name is not None:
            check_choice("cutoff", name, CUTOFFS)
        if not 1e-6 <= check_number("alpha", alpha, most=1) < 1:
            raise ValueError(f"alpha must be from 0.000001 up to 1, not including 1; got {alpha}")
        if n_permutations is None:
            n_permutations = max(default_permutations, int(np.ceil(1 / alpha)))
        n_permutations = check_count("n_permutations", n_permutations, least=1)
        if name == "permutation" and 1 / (n_permutations + 1) > alpha:
            raise ValueError(
                f"with {n_permutations} permutations no p-value can reach {alpha}; "
                f"set n_permutations= to {int(np.ceil(1 / alpha)) - 1} or more"
            )
        if name in ("permutation", "contrast") and cuts is not None and cuts.supervised:
            raise ValueError(
                f"this table was cut by {cuts.method}, which looks at the decision, so even "
                "noise would pass a test; give the table as it was before discretize"
            )
        false_share = check_number("false_share", false_share, most=0.5)
        return cls(
            name, n_permutations, alpha, false_share, check_count("repeats", repeats, least=1)
        )

    def parameters(self) -> dict[str, Any]:
        own = {"permutation": ("n_permutations", "alpha", "false_share"), "fast": ("repeats",)}
        return {"cutoff": self.name} | {
            key: getattr(self, key) for key in own.get(self.name or "", ())
        }

    def apply(
        self,
        scores: Array,
        observed: Callable[[], Array],
        shuffled: Callable[[], Iterable[Array]],
        contrasted: Callable[[], Array],
    ) -> Verdict:
        """The functions give the method's evidence: as it is, shuffled, and with more columns."""
        if self.name is None:
            return Verdict()
        pvalues = None
        if self.name == "permutation":
            pvalues = _pvalues(observed(), shuffled(), self.false_share)
            pvalues[scores == 0] = 1
            support = pvalues <= self.alpha
            reason = (
                f"no attribute does better than the best one does with shuffled classes "
                f"(the least p-value is {pvalues.min():.3g}, in {self.n_permutations:,} runs)"
            )
        elif self.name == "contrast":
            evidence, d = contrasted(), len(scores)
            support = (evidence[:d] > evidence[d:].max()) & (scores > 0)
            reason = "no attribute does better than the best shuffled copy of a column"
        else:
            n_kept = (
                fast_cutoff(scores, repeats=self.repeats)
                if self.name == "fast"
                else two_means_cutoff(scores)
            )
            # Attributes that tie with the last one stay with it, wherever their columns are.
            support = scores >= np.sort(scores)[-n_kept] if n_kept else np.zeros(len(scores), bool)
            reason = "all attributes have the same score"
        if not scores.any():
            reason = "every score is 0: the rows or groups are too few, or no attribute splits them"
        return Verdict(support, pvalues, None if support.any() else reason)


def _pvalues(observed: Array, runs: Iterable[Array], false_share: float) -> Array:
    """Exact p-values, adjusted for all attributes (Westfall and Young 1993; Korn et al. 2004).

    The attribute of rank r is compared with each run's highest value, or with its
    (1 + floor(false_share r))-th highest: so many false ones may be among the top r.
    """
    order = np.argsort(-observed, kind="stable")
    ranked = observed[order]
    allowed = np.floor(false_share * (np.searchsorted(-ranked, -ranked) + 1) + 1e-9).astype(np.intp)
    n_reaching, n_runs = np.ones(len(order)), 1
    for run in runs:
        n_reaching += -np.sort(-run)[allowed] >= ranked - 1e-12 * np.abs(ranked)
        n_runs += 1
    pvalues = np.empty(len(order))
    pvalues[order] = np.maximum.accumulate(n_reaching / n_runs)
    return pvalues
