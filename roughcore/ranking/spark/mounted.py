"""Parquet on a mounted file system, which tasks read without Java.

Spark turns Parquet's columns into rows and back on the way to Python, which takes several times
as long as all the rest of the reading.
"""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from roughcore._common.wording import listed
from roughcore.ranking.spark import chunks
from roughcore.ranking.spark.jobs import Cluster, task

PIECE_BYTES = 2**24
BATCH_CELLS = 2**22
_ARROW_TYPES = {
    "byte": "int8",
    "short": "int16",
    "integer": "int32",
    "long": "int64",
    "float": "float32",
    "double": "float64",
    "boolean": "bool",
    "string": "string",
}


class Mounted(NamedTuple):
    frame: Any
    paths: list[str]

    @classmethod
    def if_possible(cls, frame: Any) -> Any:
        """Else the DataFrame. Folders named key=value hold columns that only Spark knows of."""
        urls = [urlsplit(name) for name in frame.inputFiles()]
        if os.name != "posix" or any(url.scheme != "file" or "=" in url.path for url in urls):
            return frame
        return cls(frame, [unquote(url.path) for url in urls])

    def arrow_types(self, positions: list[int]) -> dict[str, str] | None:
        """None if Spark has to convert some column."""
        fields = self.frame.schema.fields
        types = {fields[at].name: fields[at].dataType.typeName() for at in positions}
        if not _ARROW_TYPES.keys() >= set(types.values()):
            return None
        return {name: _ARROW_TYPES[type_name] for name, type_name in types.items()}

    def chunks(self, cluster: Cluster, types: dict[str, str], forms: list[chunks.Form]) -> Any:
        sizes = {path: os.path.getsize(path) for path in self.paths}
        counts = {path: size // PIECE_BYTES + 1 for path, size in sizes.items()}
        pieces = [(path, i, n) for path, n in counts.items() for i in range(n)]
        n_tasks = min(len(pieces), max(sum(sizes.values()) // PIECE_BYTES, 2 * cluster.n_slots))
        reading = task(partial(_read, types, forms))
        return cluster.context.parallelize(pieces, n_tasks).mapPartitions(reading)


def _read(
    types: dict[str, str], forms: list[chunks.Form], pieces: Iterable[tuple[str, int, int]]
) -> Iterator[tuple[bytes]]:
    """Piece i of n is every n-th row group of a file."""
    import pyarrow as pa
    from pyarrow import parquet

    schema = pa.schema({name: pa.type_for_alias(alias) for name, alias in types.items()})

    def batches() -> Iterator[Any]:
        for path, i, n in pieces:
            try:
                with parquet.ParquetFile(path) as file:
                    if absent := sorted(types.keys() - file.schema_arrow.names):
                        raise ValueError(f"{path} lacks the columns {listed(absent)}")
                    for group in range(i, file.num_row_groups, n):
                        size = BATCH_CELLS // len(types) + 1
                        for batch in file.iter_batches(size, [group], list(types), False):
                            batch = batch.select(schema.names)
                            yield batch.cast(schema)
            except pa.ArrowException as error:
                raise ValueError(
                    f"{path} is damaged, or unlike the other files ({error})"
                ) from None

    return chunks.packed(None, [], forms, ".", batches())
