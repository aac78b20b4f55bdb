import io
import itertools
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from pictures import (
    NAMES,
    awkward_ranking,
    awkward_selection,
    awkward_table,
    random_trees,
    wide_ranking,
)
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import roughcore as rc
from roughcore import plot
from roughcore.plot import labels, tangles

FIRST = NAMES[:3]
WITH_NAMES = {
    "ranking": lambda **ax: plot.ranking(awkward_ranking(), **ax),
    "interdependencies": lambda **ax: plot.interdependencies(awkward_ranking(), NAMES, **ax),
    "reducts": lambda **ax: plot.reducts([NAMES[:5], NAMES[3:]], **ax),
    "profile": lambda **ax: plot.profile(
        rc.neighborhood.attribute_chain(awkward_table(), NAMES, radius=0.3), **ax
    ),
    "balls": lambda **ax: plot.balls(
        rc.balls.granular_balls(awkward_table(), NAMES[1:3]), awkward_table(), **ax
    ),
    "tanglegram": lambda **ax: plot.tanglegram(*random_trees(len(NAMES), NAMES), **ax),
    "contingency": lambda **ax: plot.contingency(NAMES, NAMES[::-1], titles=FIRST[1:], **ax),
}
PICTURES = WITH_NAMES | {
    "checks": lambda **ax: plot.checks(awkward_selection(), **ax),
    "stability": lambda **ax: plot.stability(awkward_selection(), **ax),
    "score_curve": lambda **ax: plot.score_curve(awkward_ranking(), **ax),
    "convergence": lambda **ax: plot.convergence(awkward_ranking(), **ax),
    "confusion": lambda **ax: plot.confusion(awkward_ranking(), **ax),
    "layer_scores": lambda **ax: plot.layer_scores(*random_trees(30), **ax),
    "null_distribution": lambda **ax: plot.null_distribution(
        rc.dendrograms.permutation_test(*random_trees(9)), **ax
    ),
}


@pytest.fixture(autouse=True)
def _without_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def drawn_texts(ax):
    """Mathematics would come out as single glyphs, and so not be among these."""
    stream = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(stream, format="svg")
    return [node.text for node in ElementTree.fromstring(stream.getvalue()).findall(".//{*}text")]


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


@pytest.mark.parametrize("name", PICTURES)
def test_given_axes_are_used_and_nothing_else_changes(name):
    figure, before = Figure(figsize=(9, 4)), dict(matplotlib.rcParams)
    ax, other = figure.subplots(1, 2)
    assert PICTURES[name](ax=ax) is ax
    assert ax.has_data()
    assert not other.has_data()
    assert (pyplot.get_fignums(), tuple(figure.get_size_inches())) == ([], (9, 4))
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("name", PICTURES)
def test_a_new_figure_holds_the_whole_picture(name):
    ax = PICTURES[name]()
    texts = drawn_texts(ax)
    ax.figure.canvas.draw()
    box, (width, height) = ax.figure.get_tightbbox(), ax.figure.get_size_inches()
    assert min(box.x0, box.y0, width - box.x1, height - box.y1) > -0.03
    if name in WITH_NAMES:
        assert {"$x_1$", "=SUM(A1)"} <= {text.removesuffix(", scaled") for text in texts if text}


def test_names_of_classes_stay_text_in_a_legend():
    assert {"<b>$a_1$", "_b"} <= set(drawn_texts(PICTURES["balls"]()))


@given(st.lists(st.text("ab基\n", max_size=60), max_size=6))
def test_labels_are_short_and_on_one_line(names):
    for name, label in zip(names, labels.shortened(names, 20), strict=True):
        assert len(label) <= 20
        assert "\n" not in label
        assert label == name or len(name) > 10 or "\n" in name


def test_long_names_keep_the_part_that_differs():
    left, right = labels.shortened(NAMES[6:8], 30)
    assert ("left" in left, "right" in right) == (True, True)


def test_letters_come_from_another_font_where_needed():
    # Of the fonts that come with Matplotlib, only STIX has this letter.
    ax = plot.reducts([["\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}", "b"]])
    ax.figure.canvas.draw()  # a missing glyph would warn
    assert len(ax.get_yticklabels()[0].get_fontfamily()) == 2


def test_a_wide_ranking_shows_its_top_and_its_cutoff():
    result = wide_ranking()
    n, ax = len(result.selected), plot.ranking(result, top=10)
    shown = result.order[:10] + result.order[n - 3 : n + 3]
    assert ticks(ax.yaxis) == shown
    scores = result.to_frame()["score"][shown]
    assert [bar.get_width() for bar in ax.patches] == scores.tolist()
    assert ax.get_yticks()[12] < ax.lines[0].get_ydata()[0] < ax.get_yticks()[13]
    assert [text.get_text() for text in ax.texts] == [
        f"… {n - 13:,} more, all selected",
        f"… {20_000 - n - 3:,} more, none selected",
    ]
    curve, dots, line = plot.score_curve(result).lines
    assert (len(curve.get_xdata()), len(dots.get_xdata())) == (20_000, n)
    assert line.get_xdata()[0] == n + 0.5


@pytest.mark.parametrize("method", ["mcfs", "random_reducts"])
@pytest.mark.parametrize("cutoff", [None, "permutation"])
def test_rankings_of_one_useless_attribute(method, cutoff):
    table = rc.DecisionTable(np.zeros((12, 1)), np.arange(12) % 2)
    result = getattr(rc.ranking, method)(table, n_subsets=1, cutoff=cutoff)
    assert "x0" in drawn_texts(plot.ranking(result))
    assert "Rank" in drawn_texts(plot.score_curve(result))
    assert drawn_texts(plot.convergence(result)) == ["One subset shows no convergence"]
    if method == "mcfs":
        assert "No tree used" in drawn_texts(plot.interdependencies(result))[0]


@pytest.mark.parametrize("measure", ["movement", "overlap"])
def test_convergence(measure):
    (line,) = plot.convergence(wide_ranking(), measure=measure).lines
    assert (line.get_xydata() == wide_ranking().convergence[["n_subsets", measure]]).all(axis=None)


def test_arrows_are_the_heaviest_edges(examples):
    result = rc.ranking.mcfs(rc.read_table(examples / "wine.csv"), cutoff=None)
    ax = plot.interdependencies(result, top=12)
    names = {tuple(text.xy): text.get_text() for text in ax.texts}
    arrows = sorted(ax.patches, key=lambda arrow: -arrow.get_linewidth())
    found = [[names[tuple(end)] for end in arrow._posA_posB] for arrow in arrows]
    assert found == result.interdependencies.to_frame(top=12).iloc[:, :2].to_numpy().tolist()
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_dots_are_the_members_of_each_reduct(examples):
    found = rc.classical.all_reducts(rc.read_table(examples / "zoo.csv"))
    ax = plot.reducts(found)
    names, (_, some, core) = ticks(ax.yaxis), ax.lines
    dots = {(int(x), names[int(y)]) for line in (some, core) for x, y in line.get_xydata()}
    assert dots == {(at, name) for at, reduct in enumerate(found) for name in reduct}
    assert {names[y] for y in core.get_ydata()} == {"Aquatic", "Legs"}


def test_many_reducts_become_shades():
    ax = plot.reducts([["a", "b"], ["a", "c"], ["a", "c"], ["a", "d"]] * 300, top=2)
    assert ticks(ax.yaxis) == ["a", "c"]
    assert (ax.images[0].get_array()[1, :, 0] == 0.5).all()
    assert ax.get_xlabel() == "1,200 reducts, by length\n(2 rarer attributes not shown)"
    assert drawn_texts(plot.reducts([[]])) == ["The only reduct is empty"]


def test_a_sweep_is_drawn_in_order_of_radius():
    sweep = rc.neighborhood.radius_sweep(awkward_table(), FIRST, radii=[0.9, 0.1, 0.5])
    (line,) = plot.profile(sweep, "dependency").lines
    assert line.get_xydata().tolist() == sorted(
        map(list, zip(sweep.steps, sweep.dependency, strict=True))
    )
    lines = plot.profile(sweep, "complementary").lines
    assert len({(line.get_marker(), line.get_linestyle()) for line in lines}) == 5


def test_circles_are_the_balls(examples):
    wine = rc.read_table(examples / "wine.csv")
    found = rc.balls.granular_balls(wine)
    for attributes in (None, ["c7", "c1"]):
        ax = plot.balls(found, wine, attributes=attributes)
        assert sorted(circle.radius for circle in ax.patches) == sorted(found.radii)
        # A center is the mean of its rows, in any projection.
        points = np.vstack([line.get_xydata() for line in ax.lines])
        centers, sizes = [circle.center for circle in ax.patches], np.sort(found.sizes)[::-1]
        assert points.mean(axis=0) == pytest.approx(np.average(centers, 0, sizes), abs=1e-6)
    assert sorted(x for x, _ in centers) == sorted(found.centers[:, 6])


@pytest.mark.parametrize(("n_axes", "n_classes"), [(1, 1), (3, 1), (2, 40), (5, 40)])
def test_balls_of_any_shape(n_axes, n_classes):
    cells = np.random.default_rng(0).random((4000, n_axes))
    table = rc.DecisionTable(cells, np.arange(4000) % n_classes)
    texts = " ".join(drawn_texts(plot.balls(rc.balls.granular_balls(table), table)))
    assert "3,000 of 4,000 rows" in texts
    assert ("33 others" in texts) == (n_classes == 40)


@pytest.mark.parametrize("method", ["single", "ward"])
def test_sampled_leaves_join_at_their_heights_in_the_whole_tree(method):
    (tree,) = random_trees(200, methods=[method])
    leaves = np.arange(3, 200, 7)
    side, heights = tangles.Side.of(tree, leaves), squareform(hierarchy.cophenet(tree.linkage))
    in_order = leaves[np.argsort(side.rows)]
    assert in_order.tolist() == [leaf for leaf in tree.leaves if leaf in leaves]
    for first, last, line in side.branches():
        assert line[0][0] == heights[in_order[first], in_order[last]]


@pytest.mark.parametrize("untangle", [False, True])
def test_lines_join_equal_names_and_dotted_branches_are_unshared(untangle):
    first, second = random_trees(20, [f"leaf {j}" for j in range(20)])
    second = rc.dendrograms.Dendrogram(second, names=[*second.names[2:], *second.names[:2]])
    ax = plot.tanglegram(first, second, untangle=untangle)
    left, right = (
        {t.get_position()[1]: t.get_text() for t in ax.texts[at : at + 20]} for at in (0, 20)
    )
    *trees, links = ax.collections
    assert all(left[a] == right[b] for (_, a), (_, b) in links.get_segments())
    assert ([right[row] for row in range(20)] == second.leaves) != untangle
    n_dotted = sum(dashes is not None for tree in trees for _, dashes in tree.get_linestyle())
    assert n_dotted == rc.dendrograms.robinson_foulds(first, second)


def test_an_outlier_takes_no_color_of_its_own():
    points = np.r_[np.arange(20), 100 + np.arange(20), 1000][:, None]
    tree = hierarchy.linkage(points, "average")
    colors = plot.tanglegram(tree, tree, n_clusters=2).collections[-1].get_colors()
    assert sorted(np.unique(colors, axis=0, return_counts=True)[1]) == [20, 21]


def test_a_chain_of_many_leaves():
    n = 30_000
    steps = np.arange(n - 1)
    chain = np.column_stack([np.where(steps, n + steps - 1, 0), steps + 1, steps + 1, steps + 2])
    assert "300 of 30,000 leaves" in plot.tanglegram(chain, chain).get_xlabel()
    assert len(plot.layer_scores(chain, chain).collections[0].get_paths()[0]) < 1300


def test_the_band_from_shuffles_agrees_with_the_exact_one():
    trees = random_trees(40)
    exact = rc.dendrograms.layer_scores(*trees)
    line, middle = plot.layer_scores(exact).lines
    assert (line.get_ydata() == exact.scores[1:-1]).all()
    assert (middle.get_ydata() == exact.null_mean[1:-1]).all()
    mean, variance = plot.chance._shuffled_moments(*trees, "fowlkes_mallows", "auto", 400, 0)
    assert mean == pytest.approx(exact.null_mean, abs=0.02)
    assert variance[:20] ** 0.5 == pytest.approx(exact.null_variance[:20] ** 0.5, abs=0.01)
    assert len(plot.layer_scores(*trees, index="hamming").collections) == 1
    assert "no layer" in drawn_texts(plot.layer_scores("(a,b);", "(b,a);"))[0]


def test_the_checks_are_drawn_as_measured():
    result = awkward_selection()
    found, (chance, random, *dots) = result.checks, plot.checks(result).lines
    assert (chance.get_xdata()[0], list(random.get_xdata())) == (0.5, list(found.random_accuracies))
    accuracies = [found.accuracy, found.accuracy_of_all, found.accuracy_of_random]
    assert [dot.get_xdata()[0] for dot in dots] == accuracies
    bars = plot.stability(result, top=100).patches
    assert [bar.get_width() for bar in bars] == result.to_frame()["n_folds"].tolist()
    with pytest.raises(ValueError, match="check=False"):
        plot.checks(rc.select(awkward_table(), check=False))


def test_shared_counts_lie_on_the_diagonal():
    first = np.repeat(np.arange(30), np.arange(30) + 1)
    ax = plot.contingency(first, [f"k{label}" for label in first], top=3)
    assert ticks(ax.yaxis) == ["29", "28", "27", "(27 others)"]
    assert ticks(ax.xaxis) == ["k29", "k28", "k27", "(27 others)"]
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "30", (1, 1): "29", (2, 2): "28", (3, 3): "378"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.ranking([1, 2]), "result of ranking.mcfs"),
        (lambda: plot.ranking(awkward_ranking(), top=0), "top must be at least 1"),
        (lambda: plot.ranking(awkward_ranking(), ax=Figure()), "one Matplotlib Axes"),
        (lambda: plot.reducts(["a", "b"]), "several reducts"),
        (lambda: plot.layer_scores("(a,b);"), "or two trees"),
        (lambda: plot.tanglegram("(a,b);", "(a,c);"), "only in A"),
        (lambda: plot.contingency([], []), "no labels"),
        (lambda: plot.contingency([1, 2], [1, 2], titles="AB"), "two titles"),
        (lambda: plot.balls(rc.balls.granular_balls(awkward_table()), attributes=[0]), "two of"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("name", PICTURES)
def test_without_matplotlib_the_remedy_is_named(name, monkeypatch):
    for module in [module for module in sys.modules if module.split(".")[0] == "matplotlib"]:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r"needs matplotlib.*roughcore\[plot\]"):
        PICTURES[name]()
