import timeit

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import roughcore as rc
from roughcore import balls

MIN_SIZE, MAX_ITER = 16, 10  # the defaults on these tables


def scaled(table):
    """With the larger classes first, which is how roughcore breaks ties."""
    X = table.to_frame().iloc[:, :-1].to_numpy(float)
    _, y, sizes = np.unique(table.y, return_inverse=True, return_counts=True)
    return (X - X.min(axis=0)) / np.ptp(X, axis=0), np.argsort(np.argsort(-sizes))[y]


def two_means(X, y):
    """A mask of the second cluster, starting from the two largest classes."""
    classes = np.sort(np.argsort(-np.bincount(y), kind="stable")[:2])
    if y.min() < y.max():
        centers = [X[y == label].mean(axis=0) for label in classes]
    else:
        squares = ((X - X.mean(axis=0)) ** 2).sum(axis=1)
        centers = [X.mean(axis=0), X[squares.argmax()]]
    second = None
    for _ in range(MAX_ITER):
        before, second = second, ((X - centers[1]) ** 2).sum(1) < ((X - centers[0]) ** 2).sum(1)
        if not second.any() or np.array_equal(before, second):
            break
        centers = [X[~second].mean(axis=0), X[second].mean(axis=0)]
    return second


def numpy_balls(X, y, rows):
    if len(rows) < MIN_SIZE or np.ptp(y[rows]) == 0:
        return [rows]
    second = two_means(X[rows], y[rows])
    if not second.any():
        return [rows]
    return numpy_balls(X, y, rows[~second]) + numpy_balls(X, y, rows[second])


def numpy_positive_region(X, y):
    region, waiting = np.zeros(len(X), bool), [np.arange(len(X))]
    while waiting:
        rows = waiting.pop()
        squares = ((X - X[rows].mean(axis=0)) ** 2).sum(axis=1)
        held = np.flatnonzero(squares <= (np.sqrt(squares[rows].mean()) + 2.0**-26) ** 2)
        is_pure = np.ptp(y[held]) == 0
        region[held] |= is_pure and len(held) >= 2
        if len(rows) >= MIN_SIZE and not (is_pure and np.ptp(y[rows]) == 0):
            second = two_means(X[rows], y[rows])
            waiting += [rows[~second], rows[second]] if second.any() else []
    return region


@pytest.mark.parametrize("name", ["magic", "shuttle"])
def test_generation(compare, find, name):
    table = rc.read_table(find(name))
    found = compare.ours(f"granular balls, {name}", lambda: balls.granular_balls(table), 50)
    X, y = scaled(table)
    expected = compare.peer("recursive NumPy", lambda: numpy_balls(X, y, np.arange(len(y))))
    assert len(found) == len(expected)
    assert all((found.assignment[rows] == ball).all() for ball, rows in enumerate(expected))


def test_generation_against_the_published_script(compare, find):
    table = rc.read_table(find("magic"))
    work = "granular balls, magic, min_size=2"
    compare.ours(work, lambda: balls.granular_balls(table, min_size=2), 50)
    compare.recorded("Xia's accelerated script", 1.66)


def test_ten_times_the_rows(compare):
    rng = np.random.default_rng(0)
    X = rng.random((1_000_000, 20))
    y = (X[:, :3].sum(axis=1) > 1.5) ^ (rng.random(len(X)) < 0.2)
    large, small = rc.DecisionTable(X, y), rc.DecisionTable(X[:100_000], y[:100_000])
    work = "granular balls, 1,000,000 x 20, noisy (target: under 480 MB)"
    compare.ours(work, lambda: balls.granular_balls(large), 1)
    assert (compare.row.megabytes or 0) < 3 * X.nbytes / 2**20
    seconds = min(timeit.repeat(lambda: balls.granular_balls(small), number=1))
    compare.timed("15 times its own time on 100,000 rows", 15 * seconds)


def test_reduct(compare, find):
    table = rc.read_table(find("wdbc"))
    assert compare.ours("ball reduct, wdbc", lambda: balls.reduct(table), 50)
    compare.recorded("Xia's GBRS", 3.2)


def test_multigranulation(compare, find):
    table, parts = rc.read_table(find("magic")), [[0, 1, 2], [3, 4, 5], [6, 7, 8, 9]]
    work = "ball multigranulation region, magic, 3 granulations"
    region = compare.ours(work, lambda: balls.multigranulation_positive_region(table, parts), 30)
    X, y = scaled(table)
    regions = compare.peer("NumPy", lambda: [numpy_positive_region(X[:, p], y) for p in parts])
    assert np.array_equal(region, np.any(regions, axis=0))


def test_prediction(compare, find):
    table = rc.read_table(find("magic"))
    found, (X, _) = balls.granular_balls(table), scaled(table)
    nearest = compare.ours("nearest ball, magic", lambda: found.nearest(table))
    expected = compare.peer("cdist", lambda: (cdist(X, found.centers) - found.radii).argmin(axis=1))
    assert np.array_equal(nearest, expected)


def test_against_the_reference(compare, find):
    table = rc.read_table(find("wine"))
    found = compare.ours("granular balls, wine", lambda: balls.granular_balls(table))
    expected = compare.reference(lambda: rc.reference.balls.granular_balls(table))
    assert np.array_equal(found.assignment, expected.assignment)
