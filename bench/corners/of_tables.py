"""Building, reading and discretizing tables."""

import functools
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy.io import arff
from sklearn.preprocessing import KBinsDiscretizer

import roughcore as rc
from corners.case import Case, on_table
from corners.inputs import ARRAYS, NUMBERS, TABLES, Data, inputs, only


def zip_codes(kind, times, rng):
    n = 30_000 * times
    codes = np.array([f"{i:06}" for i in range(n // 3)], dtype=object)
    X = pd.DataFrame({0: codes[rng.integers(0, len(codes), n)], 1: rng.normal(size=n)})
    return Data(X, rng.integers(0, 3, n))


TEXTS = TABLES | inputs(zip_codes, "100,000 codes")
SHAPES = only(TABLES, "tiny", "tall", "wide", "missing", "strings", "100,000 symbols")
SMALL_SHAPES = only(TABLES, "tiny", "missing", "strings")


@functools.cache
def as_polars(data):
    return pl.from_pandas(data.frame)


@functools.cache
def as_lists(data):
    return data.frame.to_numpy().tolist()


@functools.cache
def as_categories(data):
    return data.frame.astype("category")


@functools.cache
def cuts_of(data):
    return rc.discretize(data.table).cuts


def write_declared(frame, path, start, declare, end):
    frame = frame.replace("no call", "no_call")
    numeric = frame.select_dtypes("number").columns.drop("y")
    lines = [
        declare(name, None if name in numeric else ",".join(map(str, cells.unique())))
        for name, cells in frame.items()
    ]
    rows = frame.to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([start, *lines, end, rows]))


def write_arff(frame, path, end="@data"):
    def declare(name, values):
        return f"@attribute {name} " + (f"{{{values}}}" if values else "real")

    write_declared(frame, path, "@relation r", declare, end)


def write_rses(frame, path):
    def declare(name, values):
        return f"{name} {'symbolic' if values else 'numeric 4'}"

    start = f"TABLE t\nATTRIBUTES {frame.shape[1]}"
    write_declared(frame, path, start, declare, f"OBJECTS {len(frame)}")


WRITERS = {
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "european.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "transposed.csv": lambda frame, path: frame.rename("s{}".format).T.to_csv(path),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame[: len(frame) // 10].to_excel(path, index=False),
    "arff": write_arff,
    "keel": functools.partial(write_arff, end="@outputs y\n@data"),
    "rses": write_rses,
}


@functools.cache
def written(data, ending):
    path = Path(data.path).with_suffix(f".{ending}")
    WRITERS[ending](data.frame.round(4).assign(y=data.y), path)
    return path


def reading(ending, kinds, peer=None, name="pandas", **options):
    peers = {name: lambda d: peer(written(d, ending))} if peer else {}
    return Case(kinds, lambda d: rc.read_table(written(d, ending), **options), peers)


def bins(strategy, n_bins=4):
    options = {"encode": "ordinal", "strategy": strategy, "quantile_method": "linear"}
    return {"scikit-learn": lambda d: KBinsDiscretizer(n_bins, **options).fit_transform(d.X)}


def factorize(frame):
    return [pd.factorize(cells, sort=True) for _, cells in frame.items()]


def cut_by_pandas(data):
    edges = {name: [-np.inf, *cuts, np.inf] for name, cuts in cuts_of(data).items()}
    return pd.DataFrame({name: pd.cut(data.frame[name], edges[name]) for name in edges})


FACTORIZE = {"pandas": lambda d: factorize(d.frame)}
READ_CSV = {"pandas": lambda d: pd.read_csv(d.path)}
READ_SYMBOLS = READ_CSV | {"pandas categories": lambda d: pd.read_csv(d.path, dtype="category")}
CASES = {
    "DecisionTable": Case(ARRAYS, lambda d: rc.DecisionTable(d.X, d.y), FACTORIZE),
    "DecisionTable frame": Case(TEXTS, lambda d: rc.DecisionTable(d.frame, d.y), FACTORIZE),
    "DecisionTable nominal": Case(
        ARRAYS, lambda d: rc.DecisionTable(d.X, d.y, nominal="all"), FACTORIZE
    ),
    "DecisionTable categories": Case(
        only(TABLES, "strings", "integers"),
        lambda d: rc.DecisionTable(as_categories(d), d.y),
        {"pandas": lambda d: factorize(as_categories(d))},
    ),
    "DecisionTable polars": Case(SHAPES, lambda d: rc.DecisionTable(as_polars(d), d.y), FACTORIZE),
    "DecisionTable lists": Case(
        SHAPES,
        lambda d: rc.DecisionTable(as_lists(d), d.y),
        {"pandas": lambda d: factorize(pd.DataFrame(as_lists(d)))},
    ),
    "DecisionTable select": Case(SHAPES, lambda d: d.table.select(d.table.attributes[::2])),
    "DecisionTable take": Case(TABLES, lambda d: d.table.take(slice(0, None, 2))),
    "DecisionTable to_frame": Case(TABLES, lambda d: d.table.to_frame()),
    "DecisionTable repr": Case(TABLES, lambda d: repr(d.table)),
    "read_table": Case(TEXTS, lambda d: rc.read_table(d.path), READ_CSV),
    "read_table nominal": Case(
        TABLES, lambda d: rc.read_table(d.path, nominal="all"), READ_SYMBOLS
    ),
    "read_table gzip": reading("csv.gz", SMALL_SHAPES, pd.read_csv),
    "read_table decimal comma": reading(
        "european.csv", SMALL_SHAPES, functools.partial(pd.read_csv, sep=";", decimal=",")
    ),
    "read_table transpose": reading(
        "transposed.csv",
        only(TABLES, "tiny", "wide"),
        lambda path: pd.read_csv(path, index_col=0).T,
        transpose=True,
    ),
    "read_table Parquet": reading("parquet", SHAPES, pd.read_parquet),
    "read_table Excel": reading(
        "xlsx",
        only(TABLES, "duplicates", "strings"),
        functools.partial(pd.read_excel, engine="calamine"),
    ),
    "read_table ARFF": reading("arff", SMALL_SHAPES, arff.loadarff, "SciPy"),
    # Rseslib's rows are read by the same code as these two.
    "read_table KEEL": reading("keel", SMALL_SHAPES | only(TABLES, "wide")),
    "read_table RSES": reading("rses", SMALL_SHAPES),
    "discretize": on_table(NUMBERS, rc.discretize, bins("quantile")),
    "discretize 100 bins": on_table(NUMBERS, rc.discretize, bins("quantile", 100), n_bins=100),
    "discretize equal_width": on_table(
        NUMBERS, rc.discretize, bins("uniform"), method="equal_width"
    ),
    **{
        f"discretize {method}": on_table(NUMBERS, rc.discretize, method=method)
        for method in ("mdl", "chimerge", "max_discernibility")
    },
    "discretize chimerge 4 bins": on_table(NUMBERS, rc.discretize, method="chimerge", n_bins=4),
    "Cuts apply": Case(NUMBERS, lambda d: cuts_of(d).apply(d.frame), {"pandas": cut_by_pandas}),
}
