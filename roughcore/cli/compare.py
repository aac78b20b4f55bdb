"""roughcore compare"""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import roughcore as rc
from roughcore.cli.output import AsJson, Threads, note, one_message, print_json, say

if TYPE_CHECKING:
    from roughcore.dendrograms import Dendrogram
    from roughcore.table.files.label_files import LabelFile

LEAVES_IN_ALL_PERMUTATIONS = 5_000_000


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
        typer.Option(
            min=0, help="For the trees' p-value. By default 999, or fewer for large trees."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the permutations.")] = 0,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Compare two partitions, or two dendrograms, of the same objects."""
    inputs = []
    for file in (first, second):
        with one_message(file):
            inputs.append(_read(file, column, index, header))
    with one_message(f"{first} and {second}"):
        a, b = inputs
        if isinstance(a, tuple) and isinstance(b, tuple):
            title, result = _compare_labels(a, b, threads)
        elif isinstance(a, tuple) or isinstance(b, tuple):
            raise ValueError("one holds labels and the other a tree; give two of one kind")
        else:
            title, result = _compare_trees(a, b, cut, permutations, seed, threads)
    if as_json:
        print_json(
            {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in result.items()}
        )
        return
    say(title)
    for name, value in result.items():
        if isinstance(value, float):
            say(f"  {name:<34}{'undefined' if math.isnan(value) else format(value, '.4f')}")
        elif isinstance(value, int) and not name.startswith("n_"):
            say(f"  {name:<34}{value:,}")


def _read(
    file: str, column: str | None, index: str | None, header: bool | None
) -> "Dendrogram | LabelFile":
    from roughcore.dendrograms.reading import parse_tree
    from roughcore.table.files.contents import read_bytes
    from roughcore.table.files.label_files import read_label_file

    data = read_bytes(file)
    if column is None and (tree := parse_tree(data)) is not None:
        return rc.dendrograms.Dendrogram(tree)
    labels = read_label_file(data, column, index, header)
    for text in labels.notes:
        note(f"{file}: {text}")
    return labels


def _compare_labels(
    a: "LabelFile", b: "LabelFile", threads: int | None
) -> tuple[str, dict[str, Any]]:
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
    scores = rc.partitions.scores(a.codes, second, n_threads=threads)
    title = f"{repr(scores).splitlines()[0]}, paired by {'id' if by_id else 'position'}"
    facts = {"n_objects": scores.n_objects, "n_clusters": scores.n_clusters}
    return title, {
        "kind": "partitions",
        **facts,
        "pairs": scores.pairs._asdict(),
        **scores.to_dict(),
    }


def _compare_trees(
    a: "Dendrogram",
    b: "Dendrogram",
    cut: str | None,
    permutations: int | None,
    seed: int,
    threads: int | None,
) -> tuple[str, dict[str, Any]]:
    trees = rc.dendrograms
    if cut is None:
        cut = "height" if a.has_ties or b.has_ties else "merges"
        if cut == "height":
            note("some merges tie, so layers are cut by height; --cut merges overrules that")
    if permutations is None:
        permutations = min(max(LEAVES_IN_ALL_PERMUTATIONS // a.n_leaves, 100), 1000) - 1
    result: dict[str, Any] = {"kind": "dendrograms", "n_leaves": a.n_leaves, "cut": cut}
    result["layer_similarity"] = trees.layer_similarity(a, b, cut=cut)
    if permutations:
        test = trees.permutation_test(
            a,
            b,
            cut=cut,
            n_resamples=permutations,
            random_state=seed,
            n_threads=threads,
            progress=True,
        )
        result["layer_similarity_by_chance"] = float(test.null_distribution.mean())
        result |= {"pvalue": test.pvalue, "n_permutations": permutations}
    with_heights = a._has_heights and b._has_heights
    result |= {
        "layer_similarity_rogers_tanimoto": trees.layer_similarity(
            a, b, measure="rogers_tanimoto", cut=cut
        ),
        "bakers_gamma": trees.bakers_gamma(a, b, cut=cut, n_threads=threads),
        "cophenetic_correlation": trees.cophenetic_correlation(a, b, n_threads=threads)
        if with_heights
        else math.nan,
        "robinson_foulds": trees.robinson_foulds(a, b, cut=cut),
        "entanglement": trees.entanglement(a, b),
        "entanglement_untangled": trees.entanglement(
            *trees.untangle(a, b, random_state=seed, n_threads=threads)
        ),
    }
    tested = f", with {permutations:,} permutations" * bool(permutations)
    return f"Two trees of {a.n_leaves:,} leaves{tested}", result
