"""What commands print: results on standard output, notes and errors on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

import typer

from roughcore._common.wording import visible
from roughcore.cli.flags import with_flags

BATCH = 500


def plain(text: object) -> str:
    """Users' names must not move the cursor or color the terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    escaped = str(text)
    if not escaped.replace("\n", "").isprintable():
        escaped = "\n".join(map(visible, escaped.split("\n")))
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


def names(items: Iterable[object]) -> str:
    return visible(", ".join(map(str, items))) or "(none)"


def say(text: object = "") -> None:
    print(plain(text))


def say_lines(lines: Iterable[str]) -> None:
    for batch in _batches(iter(lines)):
        say("\n".join(batch))


def _batches(items: Iterator[Any]) -> Iterator[list[Any]]:
    """Handled one by one, items would cost more to print than to find."""
    return iter(lambda: list(islice(items, BATCH)), [])


def note(text: str) -> None:
    print(plain(f"note: {with_flags(text)}"), file=sys.stderr)


def print_json(result: Mapping[str, Any]) -> None:
    """A value that is an iterator is written as a list, batch by batch, so that millions fit."""
    encode, write = json.JSONEncoder(default=str).encode, sys.stdout.write
    for number, (key, value) in enumerate(result.items()):
        write(f"{', ' if number else '{'}{encode(key)}: ")
        if isinstance(value, Iterator):
            write("[")
            sys.stdout.writelines(
                f"{', ' if i else ''}{encode(batch)[1:-1]}"
                for i, batch in enumerate(_batches(value))
            )
            write("]")
        else:
            write(encode(value))
    write("}\n")


@contextmanager
def one_message(file: str | None = None) -> Iterator[None]:
    """Turn bad input into one message that names the file, and exit status 2."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        message = with_flags(str(error)) or "there is not enough memory"
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        elif file is not None and not message.startswith((f"{file}: ", "standard input: ")):
            message = f"{'standard input' if file == '-' else file}: {message}"
        print(plain(f"error: {message}"), file=sys.stderr)
        raise typer.Exit(2) from None
