"""Writing files: whole or not at all, and with users' text as text."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[str]]:
    """A UTF-8 file that takes the place of `path` only once it is complete."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
        with open(path, "w", encoding="utf-8", newline="") as stream:
            yield stream
        return
    draft = _draft_of(target)
    try:
        with open(draft, "x", encoding="utf-8", newline="") as stream:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield stream
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, and not after long work, where `replacing` would."""
    target = Path(path).expanduser().resolve()
    try:
        if target.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        if target.is_file() or not target.exists():
            (draft := _draft_of(target)).touch(exist_ok=False)
            draft.unlink()
    except OSError as error:
        raise ValueError(f"cannot write to {path}: {error.strerror}") from None


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.{secrets.token_hex(4)}")


def as_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
