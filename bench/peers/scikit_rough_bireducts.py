"""Run in scikit-rough's own environment.

Prints its best time for some bireducts, and its verdict on the one on standard input.
"""

import json
import sys
import time

import pandas as pd
from skrough.algorithms.bireducts import get_bireduct_greedy_heuristic
from skrough.checks import check_if_bireduct
from skrough.disorder_measures import gini_impurity

frame = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False)
codes = frame.apply(lambda column: pd.factorize(column)[0]).to_numpy()
epsilon, n_candidates, n_members = float(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])


def search(rows, count, n_jobs=None):
    return get_bireduct_greedy_heuristic(
        rows[:, :-1], rows[:, -1], gini_impurity, epsilon, n_candidates, count, 0, n_jobs
    )


search(codes[:: len(codes) // 50], 1)  # compiles
times = []
for n_jobs in [None, 2] if n_members > 1 else [None]:
    spent = []
    while len(spent) < 2 or (len(spent) < 10 and sum(spent) < 0.5):  # workers compile at first
        start = time.perf_counter()
        search(codes, n_members, n_jobs)
        spent.append(time.perf_counter() - start)
    times += spent
attributes, rows = json.load(sys.stdin)
counts = codes.max(axis=0) + 1
verdict = check_if_bireduct(codes[:, :-1], counts[:-1], codes[:, -1], counts[-1], rows, attributes)
print(json.dumps([min(times), bool(verdict)]))
