"""The experiment of Jiang, Lin, Lin and Kou: balls against the classical multigranulation model.

Name your own files, or run it with none for the example tables.
"""

import sys
import time
from pathlib import Path

import numpy as np

import roughcore as rc


def timed(function, *arguments, **options):
    start = time.perf_counter()
    region = function(*arguments, **options)
    return f"{1e3 * (time.perf_counter() - start):>9.2f}{region.sum():>10,}"


for path in sys.argv[1:] or sorted((Path(__file__).parent / "data").glob("*.csv")):
    table = rc.read_table(path)
    halves = [half.tolist() for half in np.array_split(np.arange(table.n_attributes), 2)]
    cut = rc.discretize(table, method="equal_width")
    print(f"{Path(path).name}: {len(table):,} rows, {table.n_attributes} attributes in two halves")
    print(f"  {'model':<18}{'ms':>9}{'positive':>10}{'inclusion':>11}")
    print(f"  {'classical':<18}{timed(rc.classical.multigranulation_positive_region, cut, halves)}")
    for min_size in range(2, 8):
        figures = timed(rc.balls.multigranulation_positive_region, table, halves, min_size=min_size)
        inclusion = rc.balls.inclusion_degree(table, halves, min_size=min_size)
        print(f"  balls, min_size {min_size} {figures}{inclusion:>11.3f}")
