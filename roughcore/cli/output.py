"""What commands print: results on standard output, notes and errors on standard error."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
Threads = Annotated[int | None, typer.Option("--threads", min=1, help="By default, all cores.")]

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OPTION = re.compile(
    r"""(?<![\w'"])(decision|nominal|numeric|index|ignore|groups|sheet|separator|decimal|header"""
    r"""|n_permutations|n_rows|n_subsets|subset_size|reducts|column|encoding|preserve|missing"""
    r"""|max_size|limit|n_bins|radius|measure|precision|metric|scale|purity|min_size|check)"""
    r"""=(?:\[?('[^']*'|"[^"]*"|True|False)\]?)?"""
)
_CHECKED_COUNT = re.compile(r"^(n_\w+|\w+_size)(?= must)")


def plain(text: object) -> str:
    """Users' names must not move the cursor or color the terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    escaped = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


def names(items: Iterable[object]) -> str:
    return ", ".join(str(item).replace("\n", "\\n") for item in items) or "(none)"


def say(text: object = "") -> None:
    print(plain(text))


def _with_flags(message: str) -> str:
    """The library's remedies, such as nominal=['age'], as they are typed in a shell."""

    def flag(match: re.Match[str]) -> str:
        option = "--" + match[1].removeprefix("n_").replace("_", "-")
        if match[2] == "False":
            return f"--no-{match[1]}"
        if match[2] in (None, "True"):
            return option
        return f"{option} {shlex.quote(match[2][1:-1])}"

    return _OPTION.sub(flag, _CHECKED_COUNT.sub(r"\1=", message))


def note(text: str) -> None:
    print(plain(f"note: {_with_flags(text)}"), file=sys.stderr)


def print_json(result: Mapping[str, Any]) -> None:
    """A value that is an iterator is written as a list, item by item, so that millions fit."""
    encode, write = json.JSONEncoder(default=str).encode, sys.stdout.write
    for number, (key, value) in enumerate(result.items()):
        write(f"{', ' if number else '{'}{encode(key)}: ")
        if isinstance(value, Iterator):
            write("[")
            sys.stdout.writelines(
                f"{', ' if i else ''}{encode(item)}" for i, item in enumerate(value)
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
        message = _with_flags(str(error)) or "there is not enough memory"
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        elif file is not None and not message.startswith((f"{file}: ", "standard input: ")):
            message = f"{'standard input' if file == '-' else file}: {message}"
        print(plain(f"error: {message}"), file=sys.stderr)
        raise typer.Exit(2) from None
