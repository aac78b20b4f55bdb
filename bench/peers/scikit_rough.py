"""Run in scikit-rough's own environment: prints its best time on a table, and its reduct."""

import json
import sys
import time

import pandas as pd
from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
from skrough.disorder_measures import gini_impurity

frame = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False)
codes = frame.apply(lambda column: pd.factorize(column)[0]).to_numpy()
get_approx_reduct_greedy_heuristic(codes[:50, :-1], codes[:50, -1], gini_impurity, 0)  # compiles
times = []
while len(times) < 10 and sum(times) < 2:
    start = time.perf_counter()
    (reduct,) = get_approx_reduct_greedy_heuristic(codes[:, :-1], codes[:, -1], gini_impurity, 0)
    times.append(time.perf_counter() - start)
print(json.dumps([min(times), [int(attribute) for attribute in reduct.attrs]]))
