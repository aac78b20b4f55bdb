"""The quality of `select`, beside Boruta and two rankings cut to the same size.

Everything selects inside the same folds, on one thread, and is timed in processor time.
"""

import subprocess
import sys
import time
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from conftest import best_time
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import recall_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

import roughcore as rc
from roughcore.selection.checks import stability

SYMBOLIC = (
    "zoo lymphography vote breast-cancer primary-tumor car mushroom chess dermatology audiology "
    "letter splice fars"
)
NUMERIC = "wine wdbc sonar page-blocks satimage magic shuttle"
WIDE = "golub colon srbct"
TABLES = f"{SYMBOLIC} {NUMERIC} {WIDE}".split()
MOST_ROWS, N_FOLDS = 5000, 5
SMALL, REPEATS = 600, 5
"""A small table is split several times, as one row can move its balanced accuracy by 0.1."""


class Fold:
    def __init__(self, table, X, train, test):
        self.table, self.training = table, table.take(train)
        self.X, self.y, self.train, self.test = X, table.y, train, test
        self.is_nominal = np.array(table.kinds) == "nominal"

    def predictions(self, chosen):
        """By 5-NN on scaled and one-hot columns, and by a forest."""
        X, train, test = self.X[:, np.sort(chosen)], self.train, self.test
        is_nominal = self.is_nominal[np.sort(chosen)]
        parts = [
            (X[:, [j]] == np.unique(X[train, j])) * 0.5**0.5 for j in np.flatnonzero(is_nominal)
        ]
        if not is_nominal.all():
            parts.append(MinMaxScaler().fit(X[train][:, ~is_nominal]).transform(X[:, ~is_nominal]))
        models = [
            (KNeighborsClassifier(algorithm="brute"), np.hstack(parts)),
            (RandomForestClassifier(random_state=0), X),
        ]
        return [model.fit(Z[train], self.y[train]).predict(Z[test]) for model, Z in models]

    def default(self, **options):
        selection = rc.select(self.training, **{"check": False, **options})
        return np.flatnonzero(np.isin(selection.attributes, selection.proposed))

    def mutual_information(self, size):
        discrete = ~np.isin(self.table.attributes, self.table.continuous)
        X, y = self.X[self.train], self.y[self.train]
        scores = mutual_info_classif(X, y, discrete_features=discrete, random_state=0)
        return np.argsort(-scores, kind="stable")[:size]

    def forest_importance(self, size):
        forest = RandomForestClassifier(random_state=0).fit(self.X[self.train], self.y[self.train])
        return np.argsort(-forest.feature_importances_, kind="stable")[:size]

    def boruta(self):
        from boruta import BorutaPy

        # As its README has it. Tentative attributes are not counted.
        forest = RandomForestClassifier(class_weight="balanced", max_depth=5)
        found = BorutaPy(forest, n_estimators="auto", random_state=0)
        found.fit(self.X[self.train], self.y[self.train])
        return np.flatnonzero(found.ranking_ == found.ranking_.min())


def folds_of(path):
    table = rc.read_table(path)
    table = table.take(np.sort(np.random.default_rng(0).permutation(len(table))[:MOST_ROWS]))
    frame = table.to_frame().iloc[:, :-1]
    X = frame.apply(lambda c: c.cat.codes if c.dtype == "category" else c.fillna(c.median()))
    repeats = REPEATS if len(table) < SMALL else 1
    splits = RepeatedStratifiedKFold(n_splits=N_FOLDS, n_repeats=repeats, random_state=2027)
    return [Fold(table, X.to_numpy(float), *rows) for rows in splits.split(X, table.y)]


def judge(folds, choose):
    """A method's figures, and what it chose in each fold."""
    start = time.process_time()
    chosen = [choose(number, fold) for number, fold in enumerate(folds)]
    seconds = (time.process_time() - start) / len(folds)
    truth = np.concatenate([fold.y[fold.test] for fold in folds])
    predicted = np.hstack([fold.predictions(c) for fold, c in zip(folds, chosen, strict=True)])
    neighbors, forest = (recall_score(truth, p, average="macro") for p in predicted)
    kept = np.mean([len(c) for c in chosen])
    return {
        "k-NN": neighbors,
        "forest": forest,
        "kept": kept,
        "share": kept / folds[0].table.n_attributes,
        "stability": stability(chosen[:N_FOLDS]),
        "seconds": seconds,
    }, chosen


def against_rankings(folds):
    figures = {"all attributes": judge(folds, lambda _, f: np.arange(f.table.n_attributes))[0]}
    figures["select"], chosen = judge(folds, lambda _, f: f.default())
    for name, rank in [
        ("mutual information", Fold.mutual_information),
        ("forest importance", Fold.forest_importance),
    ]:
        figures[name] = judge(folds, lambda n, f, rank=rank: rank(f, len(chosen[n])))[0]
    return figures


def against_boruta(folds):
    """On one split, as Boruta takes minutes."""
    pytest.importorskip("boruta")
    return {
        "select": judge(folds[:N_FOLDS], lambda _, f: f.default())[0],
        "select with its checks": judge(folds[:N_FOLDS], lambda _, f: f.default(check=True))[0],
        "Boruta": judge(folds[:N_FOLDS], lambda _, f: f.boruta())[0],
    }


def against_its_parts(folds):
    """The evidence for the rule by which `select` chooses."""
    variants = {
        "select": {},
        "untuned": {"tune": False},
        "MCFS always": {"method": "mcfs"},
        "a reduct always": {"method": "neighborhood" if folds[0].table.continuous else "classical"},
    }
    return {
        name: judge(folds[:N_FOLDS], lambda _, f, o=options: f.default(**o))[0]
        for name, options in variants.items()
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("contest", [against_rankings, against_its_parts, against_boruta])
def test_quality(find, tables, contest):
    by_method = defaultdict(dict)
    with threadpool_limits(1):
        for name in TABLES:
            for method, figures in contest(folds_of(find(name))).items():
                by_method[method][name] = figures
                print(name, method, *(f"{key} {value:.3f}" for key, value in figures.items()))
    title = contest.__name__.replace("_", " ")
    for method, by_table in by_method.items():
        frame = pd.DataFrame(by_table).T
        mean, seconds = frame.mean(), np.exp(np.log(frame["seconds"] + 1e-9).mean())
        tables[f"{title} | k-NN | forest | attributes | their share | stability | time"].append(
            f"{method} | {mean['k-NN']:.3f} | {mean['forest']:.3f} | {mean['kept']:.1f} | "
            f"{mean['share']:.2f} | {mean['stability']:.2f} | {seconds:.3f} s"
        )


def test_the_command_on_wine(find, compare):
    def run(*arguments):
        return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    compare.ours("`roughcore select` on wine", run("-m", "roughcore", "select", find("wine")), 0.5)
    compare.timed(
        "importing sklearn.ensemble, pandas",
        best_time(run("-c", "import sklearn.ensemble, pandas"), 5)[1],
    )
