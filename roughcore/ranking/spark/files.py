"""Delimited text and Parquet that the executors read."""

import os
import re
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from roughcore._common.progress import Progress, reporting
from roughcore._common.types import Attributes, Name
from roughcore._common.wording import counted, quoted
from roughcore.ranking.spark.jobs import Cluster
from roughcore.ranking.spark.mounted import Mounted
from roughcore.ranking.spark.session import check_session
from roughcore.ranking.spark.table import Lines, SparkTable
from roughcore.table.raw import Source

HEAD_LINES = 120
HEAD_BYTES = 2**24
_NOT_UTF_8 = "the text is not UTF-8, the only encoding that is read on a cluster; convert it"


def read_spark_table(
    spark: Any,
    path: str | os.PathLike[str],
    *,
    decision: Name | None = None,
    nominal: Attributes = None,
    numeric: Attributes = None,
    index: Attributes = None,
    ignore: Attributes = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    progress: Progress = False,
) -> SparkTable:
    """Have the executors read a file, a folder or a pattern of files, at a path or URL.

    The options are those of `read_table`. Text is UTF-8, with each row on one line.
    """
    from roughcore.table.files import reading

    check_session(spark)
    separator = reading.Format(separator=separator, decimal=decimal).checked(False).separator
    with reporting(progress) as report, ExitStack() as cleanup:
        opening = partial(_open, spark, _address(os.fspath(path)), separator, decimal, header)
        frame, head = Cluster(spark, report, cleanup).run(opening, "opening")
        if isinstance(frame, Lines):
            index = reading.name_columns(head, index, [nominal, numeric, ignore, decision], False)
            frame = frame._replace(names=list(head.names))
        if decision is None:
            decision = reading.default_decision(head, [index, ignore, None])
        table = SparkTable(
            frame,
            decision,
            nominal=nominal,
            numeric=numeric,
            index=index,
            ignore=ignore,
            progress=report,
        )
    table._notes[:0] = [note for note in head.notes if note not in table._notes]
    return table


def _address(path: str) -> str:
    """A path that exists here is meant, whatever Spark's default file system is."""
    local = os.path.abspath(os.path.expanduser(path))
    return "file:" + re.sub(r"([*?\[\]{}])", r"\\\1", local) if os.path.exists(local) else path


def _open(
    spark: Any, path: str, separator: str | None, decimal: str | None, header: bool | None
) -> tuple[Any, Source]:
    """The rows, and what their start tells."""
    from pyspark.sql.functions import col

    from roughcore.table.files.binary import PARQUET_START

    lines = spark.read.text(path).select(col("value").cast("binary").alias("line"))
    head = []
    if not any(name.endswith(".parquet") for name in lines.inputFiles()):
        head = [bytes(row[0]) for row in lines.head(6)]
        if not head:
            raise ValueError("the file is empty, or the folder has no files")
    if not head or (head[0].startswith(PARQUET_START) and b"\0" in b"".join(head)):
        frame = spark.read.parquet(path)
        frame = frame.drop(*(name for name in frame.columns if name.startswith("__index_level_")))
        return Mounted.if_possible(frame), Source(list(frame.columns), 0)
    n_lines = min(HEAD_LINES, HEAD_BYTES // (max(map(len, head)) + 1))
    if len(head) == 6 < n_lines:
        head = [bytes(row[0]) for row in lines.head(n_lines)]
    return _as_lines(lines, b"\n".join([*head, b""]), separator, decimal, header)


def _as_lines(
    lines: Any, head: bytes, separator: str | None, decimal: str | None, header: bool | None
) -> tuple[Lines, Source]:
    from roughcore.table.files.delimited import read_body
    from roughcore.table.files.layout import find_layout

    if b"\0" in head:
        raise ValueError("this is neither Parquet nor UTF-8 text, which are what a cluster reads")
    try:
        head.decode()
    except UnicodeError:
        raise ValueError(_NOT_UTF_8) from None
    notes: list[str] = []
    layout = find_layout(head, separator, header, notes)
    source = replace(read_body(head, layout, decimal), notes=notes)
    if layout.names is None:
        source.names = [*(f"x{j}" for j in range(layout.width - 1)), "class"]
        notes += ["the first row looks like data; header=True overrules that"] * (header is None)
    while len(source.names) > 1 and source.names[-1] == "":  # lines end in a separator
        source.drop([len(source.names) - 1])
    # Any task may meet the start of a file, so the lines above the data are known by their text.
    above = head[: layout.start].splitlines()
    parse = partial(split_lines, above, layout.separator, len(source.names))
    return Lines(lines, source.names, parse, source.decimal), source


def split_lines(above: list[bytes], separator: str, width: int, lines: Any) -> Any:
    """From an Arrow array of lines, a table of text."""
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv

    try:
        lines = lines.filter(pc.invert(pc.is_in(lines, pa.array(above, lines.type)))).cast("string")
    except pa.ArrowInvalid:
        raise ValueError(_NOT_UTF_8) from None
    if separator == " ":
        lines = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, "[ \t]+", " "))
    mark = rf"\x{ord(separator):02x}"
    lines = lines.filter(pc.match_substring_regex(lines, rf"[^\s{mark}]"))
    names = [str(position) for position in range(width)]
    if not len(lines):
        return pa.table(dict.fromkeys(names, pa.array([], pa.string())))
    if pc.any(pc.match_substring(lines, ' "')).as_py():
        lines = pc.replace_substring_regex(lines, rf'(^|{mark}) +"', r'\1"')
    spare = pc.all(pc.ends_with(lines, separator)).as_py()
    text = "\n".join([*lines.to_pylist(), ""]).encode()
    misfits: list[Any] = []

    def parse(columns: list[str]) -> Any:
        def refuse(row: Any) -> str:
            misfits.append(row)
            return "error"

        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=columns),
            csv.ParseOptions(delimiter=separator, invalid_row_handler=refuse),
            csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
        )

    for columns in [names, [*names, "spare"]][: 1 + spare]:
        try:
            cells = parse(columns)
        except pa.ArrowInvalid:
            if not misfits:
                raise
            continue
        if len(cells) != len(lines):
            raise ValueError(
                "a quoted cell runs over the end of its line, and a cluster needs each row on one "
                "line; close the quote, or store the table as Parquet"
            )
        return pa.table([pc.utf8_trim_whitespace(cells[name]) for name in names], names)
    raise ValueError(
        f"a line has {counted(misfits[-1].actual_columns, 'cell')} where the table has {width:,} "
        f"columns: {quoted(misfits[-1].text)}; correct that line, and quote cells that contain "
        f"{separator!r}"
    )
