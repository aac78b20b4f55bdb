"""The report of a ranking."""

from functools import partial

import numpy as np

from roughcore._common.wording import counted
from roughcore.plot import counts, graph, rankings
from roughcore.plot.reports.page import (
    MAX_ROWS,
    Origin,
    Page,
    Path,
    Section,
    Table,
    python_call,
    table_facts,
)
from roughcore.ranking.result import N_WATCHED, Ranking
from roughcore.table.decision_table import DecisionTable

N_BEST = 10
SETTLED = 0.9
METHODS = {
    "mcfs": "Monte Carlo feature selection (Draminski et al. 2008) grew decision trees on {} of "
    "the attributes. An attribute scores when it splits many rows well in accurate trees.",
    "random_reducts": "Random Reducts (Kruczyk et al. 2013) found reducts, the smallest sets of "
    "attributes that tell the classes apart, in {} of the table. An attribute scores by how often "
    "it was in one.",
}


def report_ranking(
    result: Ranking,
    path: Path,
    *,
    table: DecisionTable | None = None,
    origin: Origin | None = None,
) -> None:
    """Write a ranking as one HTML page. With its `table`, the page also describes the data."""
    rankings.check_ranking(result)
    answer, meaning = _answer(result)
    subsets = counted(result.parameters["n_subsets"], "random subset")
    n_unseen = int(np.count_nonzero(result.n_subsets == 0))
    unseen = f"{counted(n_unseen, 'attribute')} fell in no subset, so more subsets are needed."
    Page(
        "Which attributes matter?",
        answer,
        [meaning, METHODS[result.method].format(subsets)],
        _sections(result),
        {"method": result.method, **result.parameters},
        python_call(f"ranking.{result.method}", "table", result.parameters),
        names=result.selected if result.parameters["cutoff"] else result.order[:N_BEST],
        warnings=[unseen] * bool(n_unseen),
        facts=table_facts(table, result.attributes),
        notes=table.notes if table else (),
    ).write(path, origin)


def _answer(result: Ranking) -> tuple[str, str]:
    settings, d = result.parameters, len(result.attributes)
    cutoff, of_all = settings["cutoff"], f"of the {counted(d, 'attribute')}"
    if cutoff is None:
        return (
            f"These {min(d, N_BEST)} {of_all} rank highest.",
            "No cutoff was applied. Some attributes come first even in a table of pure noise.",
        )
    if not (n := int(result.support.sum())):
        return f"None {of_all} stands out.", f"Nothing is selected: {result.reason}."
    share = f"All {n:,} attributes" if n == d > 1 else f"{n:,} {of_all}"
    if cutoff == "permutation":
        wrong = f"more than {settings['false_share']:.0%}" if settings["false_share"] else "any"
        return (
            f"{share} {'does' if n == 1 else 'do'} better than chance.",
            f"They are listed best first, and were tested against {settings['n_permutations']:,} "
            f"runs on shuffled classes. The chance that {wrong} of them are there by luck is at "
            f"most {100 * settings['alpha']:g}%.",
        )
    how = {
        "contrast": "beat the best of some shuffled copies of columns",
        "fast": "hold most of the total score",
        "two_means": "form the upper of two clusters of the scores",
    }[cutoff]
    return (
        f"{share} {'is' if n == 1 else 'are'} selected, without a test.",
        f"They are listed best first, and {how}. This cutoff can select from pure noise too; the "
        "permutation cutoff tests against chance.",
    )


def _sections(result: Ranking) -> list[Section]:
    d = len(result.attributes)
    sections = [
        Section(
            "The best attributes",
            "A longer bar is a higher score.",
            partial(rankings.ranking, result),
        )
    ]
    if d > 50:
        text = "Attributes that matter stand above a long, low tail of noise."
        sections.append(Section(f"All {d:,} scores", text, partial(rankings.score_curve, result)))
    if len(trace := result.convergence):
        movement, overlap = trace["movement"].iloc[-1], trace["overlap"].iloc[-1]
        text = (
            f"In the last step the top {min(d, N_WATCHED)} moved {movement:.1f} places on average"
        )
        text += f", and {overlap:.0%} of them were there before." if d > N_WATCHED else "."
        text += " The order is still changing, so more subsets would help." * bool(
            overlap < SETTLED
        )
        sections.append(
            Section("Were there enough subsets?", text, partial(rankings.convergence, result))
        )
    if result.method == "mcfs":
        sections += _tree_sections(result)
    text = (
        f"The top {MAX_ROWS:,}; the ranking's CSV has all {d:,}." if d > MAX_ROWS else "Best first."
    )
    if result.pvalues is not None:
        text += " The p-values are already adjusted for the number of attributes."
    return [*sections, Section("The ranking", text, table=_scores(result))]


def _tree_sections(result: Ranking) -> list[Section]:
    sections, cells = [], result.confusion.to_numpy()
    if len(result.interdependencies):
        sections.append(
            Section(
                "Which attributes work together",
                "The strongest links among the best attributes. "
                "An arrow from one attribute to another says that the second split the rows well "
                "below the first. A larger dot is a higher score.",
                partial(graph.interdependencies, result),
            )
        )
    if (is_tested := cells.sum(axis=1) > 0).any():
        recall = (cells.diagonal()[is_tested] / cells.sum(axis=1)[is_tested]).mean()
        sections.append(
            Section(
                "How well the trees predict",
                f"On unseen rows the trees had a balanced accuracy of {recall:.2f}, "
                f"where guessing gives {1 / is_tested.sum():.2f}. Each saw a random subset of the "
                "attributes, so this is not the accuracy of the selected ones.",
                partial(counts.confusion, result),
            )
        )
    return sections


def _scores(result: Ranking) -> Table:
    frame = result.to_frame().head(MAX_ROWS)
    columns = {
        "Rank": frame["rank"].tolist(),
        "Attribute": frame.index.tolist(),
        "Score": [f"{score:.4f}" for score in frame["score"]],
    }
    if "pvalue" in frame:
        columns["p"] = [
            f"{pvalue:.3f}" if pvalue >= 0.001 else f"{pvalue:.1e}" for pvalue in frame["pvalue"]
        ]
    if "selected" in frame:
        columns["Selected"] = ["yes" if kept else "no" for kept in frame["selected"]]
    return Table(list(columns), list(zip(*columns.values(), strict=True)), (0, 2, 3, 4))
