"""One contract for all estimators, and then what is particular to each."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

import roughcore as rc
from roughcore import estimators
from roughcore.estimators import Discretizer, MCFSSelector, ReductSelector, RuleClassifier

QUICK = {
    "MCFSSelector": {"n_subsets": 12, "n_trees": 2},
    "RandomReductsSelector": {"n_subsets": 40, "n_permutations": 20},
}
ALL = [getattr(estimators, name)(**QUICK.get(name, {})) for name in estimators.__all__]
SELECTORS = [each for each in ALL if hasattr(each, "get_support")]
CLASSIFIERS = [each for each in ALL if is_classifier(each)]


def each_of(some):
    return pytest.mark.parametrize("estimator", some, ids=lambda each: type(each).__name__)


def use(estimator, X):
    return estimator.predict(X) if is_classifier(estimator) else estimator.transform(X)


@pytest.fixture(scope="module")
def mixed():
    """Only color and dose matter."""
    rng, n = np.random.default_rng(0), 240
    X = pd.DataFrame(
        {
            "patient": [f"p{i}" for i in range(n)],
            "color": rng.choice(["red", "green", None], n),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], n), ["S", "M", "L", "XL"]),
            "dose": rng.random(n),
            "visits": pd.array(rng.choice([1, 2, None], n), "Int64"),
            "smokes": rng.random(n) < 0.5,
        },
        index=np.arange(n) * 3,
    )
    y = np.where(X["color"] == "red", "well", np.where(X["dose"] > 0.5, "ill", "dead"))
    X.iloc[:3, 3] = np.nan
    return X, pd.Series(pd.Categorical(y, ["well", "ill", "dead"]), X.index)


@each_of(ALL)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks(estimator):
    name = type(estimator).__name__
    results = estimator_checks.check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 30
    estimator_checks.check_dataframe_column_names_consistency(name, estimator)


@each_of([each for each in ALL if not is_classifier(each)])
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
def test_scikit_learns_checks_of_names_and_output(estimator):
    for check in [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ]:
        check(type(estimator).__name__, estimator)


@each_of(ALL)
def test_frames_are_taken_as_they_are_and_left_so(estimator, mixed):
    X, y = mixed
    before = X.copy()
    fitted = clone(estimator).fit(X, y)
    result = pd.DataFrame(use(fitted, X))
    assert fitted.feature_names_in_.tolist() == X.columns.tolist()
    assert result.equals(pd.DataFrame(use(pickle.loads(pickle.dumps(fitted)), X)))
    # Nothing is learned from the rows that come later.
    assert pd.DataFrame(use(fitted, X[5:9])).equals(result[5:9].reset_index(drop=True))
    from_polars = use(clone(estimator).fit(pl.from_pandas(X), y.to_numpy()), pl.from_pandas(X))
    assert len(from_polars) == len(X)
    assert X.equals(before)


@each_of(ALL)
@pytest.mark.parametrize("names", [None, range(6)])
def test_missing_renamed_and_moved_columns_are_named(estimator, mixed, names):
    X, y = mixed
    X = X if names is None else X.set_axis(names, axis=1)
    with pytest.raises(NotFittedError):
        use(estimator, X)
    fitted, dose = clone(estimator).fit(X, y), X.columns[3]
    for rows, message in [
        (X.drop(columns=dose), f"now missing:\n- {dose}"),
        (X.rename(columns={dose: "Dosis"}), "unseen at fit time:\n- Dosis"),
        (X.iloc[:, ::-1], "same order"),
    ]:
        with pytest.raises(ValueError, match=message):
            use(fitted, rows)


@each_of(SELECTORS)
def test_selectors_keep_what_matters_with_its_names_and_types(estimator, mixed):
    X, y = mixed
    kept = clone(estimator).set_output(transform="pandas").fit_transform(X, y)
    assert {"color", "dose"} <= set(kept) <= set(X) - {"patient"}
    assert kept.equals(X[kept.columns])


@each_of(SELECTORS)
def test_min_and_max_features(estimator, mixed):
    def names(X, **limits):
        return clone(estimator).set_params(**limits).fit(X, mixed[1]).get_feature_names_out()

    X = mixed[0]
    assert names(X, max_features=1).tolist() in (["color"], ["dose"])
    assert names(X, min_features=2, max_features=2).tolist() == ["color", "dose"]
    assert len(names(X, min_features=99)) == 5
    assert len(names(np.zeros((len(X), 3)))) == 1
    with pytest.raises(ValueError, match="below min_features"):
        names(X, min_features=3, max_features=2)


@each_of(CLASSIFIERS)
def test_classifiers_give_sorted_classes_and_take_new_values(estimator, mixed):
    X, y = mixed
    fitted = clone(estimator).fit(X[:180], y[:180])
    new = X[180:].assign(size="XXL")
    assert fitted.classes_.tolist() == ["dead", "ill", "well"]
    assert fitted.score(new, y[180:]) > 0.75
    assert (fitted.classes_[fitted.predict_proba(new).argmax(axis=1)] == fitted.predict(new)).all()


def test_a_grid_search_in_processes_over_every_estimator(mixed):
    pipeline = make_pipeline(Discretizer(), RuleClassifier())
    steps = [clone(each).set_output(transform="pandas") for each in ALL if not is_classifier(each)]
    grid = [{"discretizer": steps}, {"ruleclassifier": CLASSIFIERS}]
    X, y = mixed[0].drop(columns="patient"), mixed[1]
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.cv_results_["mean_test_score"].min() > 0.6  # the largest class has 0.35


def test_selectors_equal_their_functions(examples):
    frame = pd.read_csv(examples / "wine.csv")
    table, X, y = rc.DecisionTable(frame, "class"), frame.iloc[:, :-1], frame["class"]
    for selector, expected in [
        (ReductSelector(n_bins=3), rc.classical.greedy_reduct(rc.discretize(table, n_bins=3))),
        (estimators.NeighborhoodSelector(radius=0.2), rc.neighborhood.reduct(table, radius=0.2)),
        (estimators.FuzzyRoughSelector(epsilon=0), rc.neighborhood.fuzzy_reduct(table, epsilon=0)),
        (estimators.GranularBallSelector(min_size=4), rc.balls.reduct(table, min_size=4)),
        (MCFSSelector(cutoff="fast"), rc.ranking.mcfs(table, cutoff="fast")),
        (estimators.RandomReductsSelector(), rc.ranking.random_reducts(table)),
        (estimators.AutoSelector(), rc.select(table)),
    ]:
        assert (selector.fit(X, y).get_support() == expected.support).all()
    top = MCFSSelector(cutoff=None, max_features=3).fit(X, y)
    assert set(top.get_feature_names_out()) == set(top.ranking_.order[:3])


def test_a_row_number_does_not_leak_into_folds():
    X = pd.DataFrame({"n": np.arange(1, 201), "z": np.random.default_rng(0).random(200)})
    y = X["n"] > 100
    folds = StratifiedKFold(shuffle=True, random_state=0)
    assert cross_val_score(RuleClassifier(), X.to_numpy(), y, cv=folds).mean() < 0.65
    some = X.sample(100, random_state=0)
    assert ReductSelector().fit(some, y[some.index]).get_feature_names_out().tolist() == ["z"]


def test_a_failed_fit_leaves_no_fitted_estimator(mixed):
    model = RuleClassifier().fit(*mixed).set_params(kind="likely")
    with pytest.raises(ValueError, match="kind"):
        model.fit(*mixed)
    with pytest.raises(NotFittedError):
        model.predict(mixed[0])


def test_the_discretizer(mixed):
    X, y = mixed
    cut = Discretizer(n_bins=2, encode="interval").set_output(transform="pandas").fit(X)
    assert cut.cuts_ == rc.discretize(rc.DecisionTable(X, y), n_bins=2).cuts
    assert cut.transform(X).drop(columns="dose").equals(X.drop(columns="dose"))
    assert cut.transform(X)["dose"].equals(cut.cuts_.apply(X)["dose"])
    numbers = np.arange(40.0)[:, None] ** [0.5, 0]
    assert Discretizer().fit(numbers).transform([[-1, 7], [np.nan, 7], [99, 7]]) == pytest.approx(
        np.array([[0, 7], [np.nan, 7], [3, 7]]), nan_ok=True
    )
    regressor = make_pipeline(Discretizer(), Ridge()).fit(numbers, numbers[:, 0])
    assert regressor.score(numbers, numbers[:, 0]) > 0.8
    with pytest.raises(ValueError, match="requires y"):
        Discretizer(method="mdl").fit(numbers)


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series([2**60 + 1, None]),
        pl.Series([0, None]).cast(pl.Date),
        pl.Series([0, 1]).cast(pl.Datetime("us", "UTC")),
    ],
)
def test_the_discretizer_passes_other_polars_columns_on(cells):
    X = pl.DataFrame({"x": [0.5, 1.5], "other": cells})
    model = Discretizer(attributes=["x"], ignore=["other"])
    assert model.fit_transform(X)[0, 1] == cells[0]
    passed = model.set_output(transform="polars").transform(X)["other"]
    assert passed.dtype.base_type() == cells.dtype.base_type()  # pandas 2 chooses the unit of time
    assert passed.to_list() == cells.to_list()


@pytest.mark.filterwarnings("ignore:Determining the column names")
@pytest.mark.parametrize("estimator", [Discretizer(), RuleClassifier()])
def test_a_lazy_frame_is_refused_after_fit_too(estimator):
    X = pl.DataFrame({"x": np.arange(40) / 7})
    with pytest.raises(TypeError, match="lazy frame"):
        use(estimator.fit(X, np.arange(40) // 20), X.lazy())


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_rules_classify_as_well_as_a_tree(shared):
    tree = make_pipeline(
        OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier(random_state=0)
    )
    folds, gains = StratifiedKFold(5, shuffle=True, random_state=0), []
    for path in sorted((shared / "data" / "symbolic").glob("*.csv")):
        frame = pd.read_csv(path, dtype=str, keep_default_na=False)
        if len(frame) <= 3196:
            X, y = frame.iloc[:, :-1], frame["class"]
            ours, theirs = (
                cross_val_score(model, X, y, cv=folds) for model in (RuleClassifier(), tree)
            )
            gains.append(ours.mean() - theirs.mean())
    assert len(gains) == 10
    assert np.mean(gains) > -0.02
