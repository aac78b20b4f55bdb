"""`rank --spark`: a session, and the file read by the driver or by the cluster."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from roughcore._common.wording import counted, quoted
from roughcore.cli.output import note
from roughcore.cli.table_options import read, with_typed_names

DRIVER_CELLS = 30_000_000
DRIVER_TEXT_BYTES = 2**27
USUAL_COMPRESSION = 4
DRIVER_FLAGS = ("groups", "transpose", "labels", "sheet", "encoding")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


@contextmanager
def opened_on_spark(master: str, file: str, flags: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """The table and the session."""
    from roughcore.ranking import read_spark_table
    from roughcore.ranking.spark.session import spark_session

    given = [flag for flag in DRIVER_FLAGS if flags[flag]]
    path = os.path.expanduser(file)
    is_one_file = file == "-" or (os.path.exists(path) and not os.path.isdir(path))
    if is_one_file and (given or not _is_large(path)):
        table = read(file, **flags)[0]
        with spark_session(master) as session:
            yield table, session
        return
    if given:
        raise ValueError(f"--{given[0]} needs one file on this machine, which the driver reads")
    options = with_typed_names({k: v for k, v in flags.items() if k not in DRIVER_FLAGS})
    with (
        spark_session(master) as session,
        read_spark_table(session, file, **options, progress=True) as spread,
    ):
        rows, attributes = counted(spread.n_rows, "row"), counted(spread.n_attributes, "attribute")
        note(f"the cluster holds {rows} of {attributes}; {quoted(spread.decision)} is the decision")
        yield spread, session


def _is_large(path: str) -> bool:
    """Whether this is a file that the executors can read, and the driver should not."""
    from roughcore.table.files.binary import count_parquet_cells

    if not os.path.isfile(path):
        return False
    if path.lower().removesuffix(".gz").endswith(_TEXT_SUFFIXES):
        expansion = USUAL_COMPRESSION if path.lower().endswith(".gz") else 1
        return os.path.getsize(path) * expansion > DRIVER_TEXT_BYTES
    return count_parquet_cells(path) > DRIVER_CELLS
