"""Labelings of any type, as integers for the kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughcore._common.types import Array
from roughcore._common.wording import counted
from roughcore._kernels.contingency import small_integers
from roughcore._kernels.encoding import encode_columns, encode_rows, plain_integers

MAX_LABELS = 2**32 - 1
FEW_IDS = 4096

_READY = frozenset(map(np.dtype, (np.uint8, np.int32, np.uint32, np.int64, np.uint64)))
_NARROWED = frozenset(map(np.dtype, (np.float32, np.float64, np.int64)))


def encode_pair(labels_true: Any, labels_pred: Any) -> Sequence[Array]:
    return encode_all({"labels_true": labels_true, "labels_pred": labels_pred})


def encode_all(labelings: dict[str, Any]) -> list[Array]:
    """Arrays that are equal where the labels are. Raises unless all label the same objects."""
    encoded: list[Array] = []
    first, indexed = next(iter(labelings)), None
    for role, labels in labelings.items():
        codes, index = _encode(labels, role)
        if encoded and len(codes) != len(encoded[0]):
            raise ValueError(
                f"{first} and {role} must have the same length, but they have "
                f"{len(encoded[0]):,} and {len(codes):,} labels"
            )
        if index is not None:
            indexed = indexed or (role, index)
            if not indexed[1].equals(index):
                raise ValueError(
                    f"{indexed[0]} and {role} have different indexes; align them with .loc, "
                    "or pass .to_numpy() to pair them by position"
                )
        encoded.append(codes)
    if len(encoded[0]) > MAX_LABELS:
        raise ValueError(f"there are more than the limit of {MAX_LABELS:,} labels")
    return encoded


def _encode(labels: Any, role: str) -> tuple[Array, Any]:
    """The codes, and the pandas index if there is one."""
    if isinstance(labels, list | tuple):
        # NumPy would make floats of huge or mixed numbers, and text of numbers among words.
        integers = plain_integers(labels if type(labels) is list else list(labels))
        labels = labels if integers is None else integers
    if type(labels) is np.ndarray and labels.ndim == 1:
        if labels.dtype.kind in "iubf":
            return _from_numbers(labels, role), None
        if labels.dtype.kind in "SU" and labels.nbytes:
            text = np.ascontiguousarray(labels).view(np.uint8).reshape(len(labels), -1)
            return encode_rows(text), None

    from roughcore.table.sources import column_source

    source = column_source(labels, role, role)
    if source.numbers:
        return _from_numbers(source.values(0), role), source.index
    codes = source.symbols[0].codes
    _refuse_missing(codes < 0, role)
    return _from_numbers(codes, role), source.index


def _from_numbers(labels: Array, role: str) -> Array:
    flags = labels.flags
    needs_copy = labels.dtype.kind == "f" or not flags.c_contiguous
    if needs_copy and labels.dtype in _NARROWED and flags.aligned:
        whole = small_integers(labels)
        labels = labels if whole is None else whole
    if labels.dtype.kind == "f":
        _refuse_missing(np.isnan(labels), role)
        # Adding zero turns -0.0 into 0.0, after which equal floats have equal bits.
        return np.asarray(labels.astype(float) + 0.0).view(np.int64)
    if labels.dtype not in _READY:
        narrow = labels.itemsize == 1
        labels = labels.view(np.uint8) if narrow else labels.astype(f"i{max(labels.itemsize, 4)}")
    labels = labels if labels.flags.c_contiguous and labels.flags.aligned else labels.copy()
    if (
        100_000 < len(labels) < 2**31
        and np.ptp(labels[:: len(labels) // 64].astype(float)) > 4 * FEW_IDS
    ):
        # A few scattered ids are quicker to renumber than to hash in pairs.
        codes, _, (n_codes,) = encode_columns(labels[None], FEW_IDS, 1)
        return codes[0].astype(np.int32) if n_codes > 0 else labels
    return labels


def _refuse_missing(is_missing: Array, role: str) -> None:
    if is_missing.any():
        raise ValueError(
            f"{role} has {counted(int(is_missing.sum()), 'missing label')}, first at position "
            f"{int(is_missing.argmax())}; drop those objects, or give them a label"
        )
