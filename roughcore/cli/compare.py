"""roughcore compare"""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import typer

import roughcore as rc
from roughcore._common.wording import statistic_lines
from roughcore.cli.flags import AsJson, Seed, Threads, count_flag
from roughcore.cli.output import note, one_message, print_json, say
from roughcore.cli.reporting import Report, prepare_report
from roughcore.cli.table_options import check_outputs

if TYPE_CHECKING:
    from roughcore._common.types import Array
    from roughcore.dendrograms import Dendrogram, TreeComparison
    from roughcore.plot.reports.page import Origin
    from roughcore.table.files.label_files import LabelFile

Found: TypeAlias = tuple[str, dict[str, Any], dict[str, float]]
"""A title, the facts that only JSON has, and the statistics."""


def compare(
    first: Annotated[
        str,
        typer.Argument(
            metavar="A", help="A file of labels, or a tree: Newick or a SciPy linkage matrix."
        ),
    ],
    second: Annotated[str, typer.Argument(metavar="B", help="Another of the same kind.")],
    *,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of labels. By default, the last.")
    ] = None,
    index: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of ids. By default, the first.")
    ] = None,
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header", help="Whether label files start with names.", show_default=False
        ),
    ] = None,
    cut: Annotated[
        Literal["merges", "height"] | None,
        typer.Option(help="The layers of trees. By default, by height if merges tie."),
    ] = None,
    permutations: Annotated[
        int | None,
        count_flag("For the trees' p-value. By default 999, or fewer for large trees.", least=0),
    ] = None,
    seed: Seed = 0,
    report: Report = None,
    threads: Threads = None,
    as_json: AsJson = False,
    context: typer.Context,
) -> None:
    """Compare two partitions, or two dendrograms, of the same objects."""
    with one_message():
        check_outputs([first, second], [report] if report else [])
        origin = prepare_report(context)
    inputs = []
    for file in (first, second):
        with one_message(file):
            inputs.append(_read(file, column, index, header))
    with one_message(f"{first} and {second}"):
        a, b = inputs
        if isinstance(a, tuple) and isinstance(b, tuple):
            found = _compare_labels((a, b), (first, second), threads, report, origin)
        elif isinstance(a, tuple) or isinstance(b, tuple):
            raise ValueError("one holds labels and the other a tree; give two of one kind")
        else:
            if cut is None and (a.has_ties or b.has_ties):
                cut = "height"
                note("some merges tie, so layers are cut by height; --cut merges overrules that")
            trees = rc.dendrograms.compare(
                a,
                b,
                cut=cut or "auto",
                n_resamples=permutations,
                random_state=seed,
                n_threads=threads,
                progress=True,
            )
            if report and origin:
                rc.plot.report_dendrograms(trees, report, titles=origin.files, origin=origin)
            found = _of_trees(trees)
    title, facts, statistics = found
    if as_json:
        print_json(facts | {k: None if math.isnan(v) else v for k, v in statistics.items()})
    else:
        say("\n".join([title, *statistic_lines(statistics)]))


def _read(
    file: str, column: str | None, index: str | None, header: bool | None
) -> "Dendrogram | LabelFile":
    from roughcore.dendrograms.reading import parse_tree
    from roughcore.table.files.contents import read_bytes
    from roughcore.table.files.label_files import read_label_file

    data = read_bytes(file)
    if column is None and (tree := parse_tree(data)) is not None:
        return rc.dendrograms.Dendrogram(tree)
    return read_label_file(data, column, index, header)


def _of_trees(trees: "TreeComparison") -> Found:
    facts = {"kind": "dendrograms", "n_leaves": trees.n_leaves, "cut": trees.parameters["cut"]}
    if trees.test:
        facts["n_permutations"] = trees.parameters["n_resamples"]
    return repr(trees).splitlines()[0], facts, trees.statistics


def _compare_labels(
    files: tuple["LabelFile", "LabelFile"],
    paths: tuple[str, str],
    threads: int | None,
    report: Path | None,
    origin: "Origin | None",
) -> Found:
    from roughcore.table.files.label_files import without_zero_headers

    a, b = without_zero_headers(files)
    notes = [(at, text) for at, file in enumerate((a, b)) for text in file.notes]
    for at, text in notes:
        note(f"{paths[at]}: {text}")
    codes, pairing = _paired(a, b)
    scores = rc.partitions.scores(a.codes, codes, n_threads=threads)
    if report and origin:
        told = [f"{origin.files[at]}: {text}" for at, text in notes]
        origin = replace(origin, notes=[*origin.notes, *told, f"labels are paired by {pairing}"])
        labels = a.levels[a.codes], b.levels[codes]
        rc.plot.report_partitions(*labels, report, titles=origin.files, origin=origin)
    facts = {
        "kind": "partitions",
        "n_objects": scores.n_objects,
        "n_clusters": scores.n_clusters,
        "pairs": scores.pairs._asdict(),
    }
    return f"{repr(scores).splitlines()[0]}, paired by {pairing}", facts, scores.to_dict()


def _paired(a: "LabelFile", b: "LabelFile") -> tuple["Array", str]:
    """The codes of B in the order of A's objects, and what they were paired by."""
    from roughcore.table.names import match_names

    second, ids = b.codes, [a.ids, b.ids]
    if (a.ids is None) != (b.ids is None) and len(a.codes) == len(b.codes):
        # Ids that are shuffled row numbers refer to the rows of the other file.
        numbers: list[Any] = [str(row) for row in range(len(second))]
        if set(a.ids or b.ids or ()) == set(numbers):
            ids = [a.ids or numbers, b.ids or numbers]
    if by_id := None not in ids:
        second = second[match_names(ids[0] or [], ids[1] or [], "ids", ("A", "B"))]
    elif len(a.codes) != len(b.codes):
        raise ValueError(f"A has {len(a.codes):,} labels and B has {len(b.codes):,}")
    elif a.ids or b.ids:
        note("only one file has ids, so labels are paired by position")
    return second, "id" if by_id else "position"
