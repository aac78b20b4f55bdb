"""A decision table that stays on the cluster."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from operator import add
from typing import Any, NamedTuple, Self

import numpy as np

from roughcore._common.progress import Progress, reporting
from roughcore._common.types import Array, Attributes, Name
from roughcore._common.wording import counted, listed, quoted
from roughcore.ranking.spark import chunks
from roughcore.ranking.spark.chunks import MAX_LEVELS, MAX_LEVELS_IN_ALL, Form, Tally
from roughcore.ranking.spark.coding import Coding, Rules
from roughcore.ranking.spark.jobs import Cluster, task
from roughcore.ranking.spark.mounted import Mounted
from roughcore.ranking.spark.session import (
    check_session,
    is_spark_frame,
    require,
    without_pandas_warning,
)
from roughcore.table import identifiers
from roughcore.table.assembly import check_decision_role, column_roles
from roughcore.table.columns import Kind
from roughcore.table.names import find_column, find_columns, make_unique

HASHES_IN_A_BUCKET = 2**22
_NUMBER_TYPES = ("byte", "short", "integer", "long", "float", "double", "decimal")
_TEXT_TYPES = ("string", "char", "varchar", "void")
_TIME_TYPES = ("date", "time", "daytimeinterval", "yearmonthinterval", "calendarinterval")


class Lines(NamedTuple):
    """A text file: a DataFrame of its lines, and how to split an Arrow array of them."""

    frame: Any
    names: list[Name]
    parse: Callable[[Any], Any]
    decimal: str


class SparkTable:
    """A Spark DataFrame, read once and checked, that `mcfs` and `random_reducts` rank in place.

    The options and the rules for columns are those of `DecisionTable`. The executors keep a
    compact copy on their disks until `close`, or the end of a `with` block.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
    decision : name or position of a column
    nominal, numeric, index, ignore : names or positions of columns
    """

    cuts = None

    def __init__(
        self,
        frame: Any,
        decision: Name,
        *,
        nominal: Attributes = None,
        numeric: Attributes = None,
        index: Attributes = None,
        ignore: Attributes = None,
        progress: Progress = False,
    ) -> None:
        lines = frame if isinstance(frame, Lines) else None
        files = frame if isinstance(frame, Mounted) else None
        frame = frame.frame if lines or files else frame
        if not is_spark_frame(frame):
            raise TypeError(f"expected a Spark DataFrame, got {type(frame).__name__}")
        self._session = check_session(frame.sparkSession)
        if frame.isStreaming:
            raise TypeError("a streaming DataFrame has no end; rank a stored one")
        require("pyarrow")
        names, self._notes = make_unique(lines.names if lines else frame.columns)
        kinds, decision_at = _kinds(names, decision, nominal, numeric, index, ignore)
        used = [*(at for at in kinds if at != decision_at), decision_at]
        self._names, self._kinds = [names[at] for at in used], [kinds[at] for at in used]
        types = files and files.arrow_types(used)
        if lines is None:
            frame, forms = _selected(frame, used, self._names, self._kinds)
        else:
            forms = ["symbols" if kind == "nominal" else "text" for kind in self._kinds[:-1]]
            forms.append("symbols")
        decimal = lines.decimal if lines else "."
        pack = task(partial(chunks.pack, lines and lines.parse, used, forms, decimal))

        with reporting(progress) as report, ExitStack() as cleanup:
            cluster = Cluster(self._session, report, cleanup)
            if files and types:
                self._chunks = cluster.keep(files.chunks(cluster, types, forms))
            else:
                with without_pandas_warning():
                    packed = cluster.run(
                        lambda: frame.mapInArrow(pack, "chunk binary").rdd, "planning"
                    )
                self._chunks = cluster.keep(packed)
            self.n_rows, tallies = self._survey(cluster, list(range(len(used))), as_words=False)
            if not self.n_rows:
                raise ValueError("the table is empty: it has no rows")
            rules = Rules(self.n_rows, lines is not None, decimal, self._notes)
            self._decision, self._class_sizes = rules.decision(
                self._names[-1], tallies.pop(len(used) - 1), trusted=self._kinds[-1] == "nominal"
            )
            self._codings = self._agree(cluster, rules, forms, tallies)
            self._cleanup = cleanup.pop_all()

    def _survey(self, cluster: Cluster, positions: list[int], as_words: bool) -> chunks.Survey:
        parts = self._chunks.mapPartitions(task(partial(chunks.survey, positions, as_words)))
        if not parts.getNumPartitions():
            return 0, {}
        depth = 1 if parts.getNumPartitions() <= 16 else 3
        found: chunks.Survey = cluster.run(
            lambda: parts.treeReduce(chunks.merged, depth), "reading"
        )
        if sum(len(tally.words.counts) for tally in found[1].values()) > MAX_LEVELS_IN_ALL:
            largest = sorted(positions, key=lambda at: -len(found[1][at].words.counts))
            raise ValueError(
                f"the columns have more than the limit of {MAX_LEVELS_IN_ALL:,} symbols in all, "
                f"most of them in {listed([self._names[at] for at in largest[:3]])}; "
                "leave some out with ignore="
            )
        return found

    def _agree(
        self, cluster: Cluster, rules: Rules, forms: list[Form], tallies: dict[int, Tally]
    ) -> dict[int, Coding]:
        """The coding of each attribute, by its position in a chunk."""

        def coding(at: int, kind: Kind | None) -> Coding:
            return rules.attribute(self._names[at], forms[at], kind, tallies[at])

        codings = {at: coding(at, self._kinds[at]) for at in tallies}
        nominal = [at for at in codings if codings[at].column.kind == "nominal"]
        if unlisted := [at for at in nominal if tallies[at].numbers.is_partial]:
            tallies |= self._survey(cluster, unlisted, as_words=True)[1]
            codings |= {at: coding(at, "nominal") for at in unlisted}

        free = {at: codings[at] for at in codings if self._kinds[at] is None}
        if found := self._identifiers(cluster, free, tallies):
            names = listed([codings.pop(at).column.name for at in found])
            self._notes.append(f"taken as row names, not as attributes: {names}")
        for at in codings:
            if tallies[at].words.is_partial:
                name = quoted(self._names[at])
                raise ValueError(
                    f"column {name} has more than the limit of {MAX_LEVELS:,} different symbols; "
                    f"merge the rare ones, or use ignore=[{name}]"
                )
        if not codings:
            raise ValueError("; ".join(["the table has no attributes", *self._notes]))
        return codings

    def _identifiers(
        self, cluster: Cluster, codings: Mapping[int, Coding], tallies: Mapping[int, Tally]
    ) -> list[int]:
        """Rows on a cluster have no order, so a running number may come in any."""
        n, n_distinct, uncounted = self.n_rows, dict[int, int](), []
        for at, (column, *_) in codings.items() if n >= identifiers.LEAST_ROWS else ():
            tally = tallies[at]
            if column.kind == "nominal" and column.levels is not None:
                n_distinct[at] = len(column.levels)
                uncounted += [at] * tally.words.is_partial
            elif tally.is_whole and not column.has_missing and tally.high - tally.low >= n - 1:
                is_range = tally.high - tally.low == n - 1
                uncounted += [at] * (is_range or identifiers.is_named_like_an_id(column.name))
        if uncounted:
            n_buckets = len(uncounted) * n // HASHES_IN_A_BUCKET + 1
            hashes = self._chunks.mapPartitions(
                task(partial(chunks.hash_values, uncounted, n_buckets))
            )
            counts = hashes.partitionBy(n_buckets, int).mapPartitions(task(chunks.count_hashes))
            n_distinct |= cluster.run(lambda: counts.fold(Counter(), add), "checking identifiers")
        found = []
        for at in sorted(n_distinct):
            name, tally = self._names[at], tallies[at]
            if codings[at].column.kind == "nominal":
                found += [at] * identifiers.is_identifying_text(name, n_distinct[at], n)
            elif tally.high - tally.low == n - 1:
                found += [at] * (n_distinct[at] == n)
            else:
                identifiers.refuse_distinct_integers(name, n_distinct[at], n)
        return found

    @property
    def attributes(self) -> list[Name]:
        return [coding.column.name for coding in self._codings.values()]

    @property
    def kinds(self) -> list[Kind]:
        return [coding.column.kind for coding in self._codings.values()]

    @property
    def continuous(self) -> list[Name]:
        return [c.column.name for c in self._codings.values() if c.column.levels is None]

    @property
    def decision(self) -> Name:
        return self._decision.column.name

    @property
    def classes(self) -> Array:
        return np.array(self._decision.column.levels)

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    @property
    def n_attributes(self) -> int:
        return len(self._codings)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.n_attributes

    def close(self) -> None:
        """Free the executors' copy. A later ranking would read the DataFrame again."""
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        sizes = f"{counted(self.n_rows, 'row')}, {counted(self.n_attributes, 'attribute')}"
        classes = f"{counted(len(self.classes), 'class', 'classes')} in {self.decision}"
        return "\n  note: ".join([f"SparkTable: {sizes}, {classes}", *self._notes])


def _kinds(
    names: list[Name],
    decision: Name,
    nominal: Attributes,
    numeric: Attributes,
    index: Attributes,
    ignore: Attributes,
) -> tuple[dict[int, Kind | None], int]:
    """What was declared of each column that is used, and where the decision is."""
    positions = {name: position for position, name in enumerate(names)}
    all_nominal = isinstance(nominal, str) and nominal == "all"
    options = {"nominal": None if all_nominal else nominal, "numeric": numeric}
    options |= {"index": index, "ignore": ignore}
    roles = column_roles({k: find_columns(v, positions, k) for k, v in options.items()}, names)
    decision_at = find_column(decision, positions, "decision")
    check_decision_role(names[decision_at], roles.get(decision_at))
    kinds: dict[int, Any] = {
        at: roles.get(at, "nominal" if all_nominal and at != decision_at else None)
        for at in range(len(names))
    }
    return {at: kind for at, kind in kinds.items() if kind not in ("index", "ignore")}, decision_at


def _selected(
    frame: Any, used: list[int], names: list[Name], kinds: list[Kind | None]
) -> tuple[Any, list[Form]]:
    """Only these columns, in types that NumPy has. The last is the decision."""
    fields, expressions, forms = frame.schema.fields, [], list[Form]()
    for at, name, kind in zip(used, map(quoted, names), kinds, strict=True):
        type_name, cast = fields[at].dataType.typeName(), None
        is_symbols = kind == "nominal" or at == used[-1]
        if type_name in _NUMBER_TYPES:
            forms.append("symbols" if is_symbols else "numbers")
            if type_name == "decimal":
                cast = "string" if kind == "nominal" else "double"
        elif type_name == "boolean":
            forms.append("symbols")
        elif type_name in _TEXT_TYPES or (kind == "nominal" and type_name.startswith(_TIME_TYPES)):
            forms.append("symbols" if is_symbols else "text")
            cast = "string"
        elif type_name.startswith(_TIME_TYPES):
            raise ValueError(
                f"column {name} holds dates or times; turn them into numbers, "
                f"or use ignore=[{name}] or nominal=[{name}]"
            )
        else:
            raise TypeError(
                f"column {name} holds values of type {type_name}; spread them over columns "
                f"of numbers or text, or use ignore=[{name}]"
            )
        expressions.append(f"cast(c{at} as {cast}) as c{at}" if cast else f"c{at}")
    # Users' names may hold dots or repeat, so they stay out of Spark's expressions.
    return frame.toDF(*(f"c{at}" for at in range(len(fields)))).selectExpr(*expressions), forms
