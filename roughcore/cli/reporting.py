"""The --report flag: its checks, and the command that a report gives for repeating it."""

import hashlib
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

if TYPE_CHECKING:
    from roughcore.plot.reports.page import Origin

Report = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE.html", help="Write one page with pictures, to share."),
]

INPUTS = ("file", "first", "second", "labels")
# These change nothing in the result.
UNREPEATED = ("output", "graph", "report", "top", "threads", "spark", "as_json")


def prepare_report(context: typer.Context) -> "Origin | None":
    """Before the long work: None without --report, and an error if it could not be made."""
    if context.params["report"] is None:
        return None
    from roughcore.plot.reports.page import Origin, require_libraries

    report = Path(context.params["report"])
    inputs = {key: context.params[key] for key in INPUTS if context.params.get(key)}
    if report.suffix.lower() not in ("", ".html", ".htm"):
        raise ValueError(f"a report is an HTML page, so {report} needs a name that ends in .html")
    require_libraries()

    paths = {key: _path(file) for key, file in inputs.items()}
    names, notes = {key: path.name for key, path in paths.items()}, []
    if len(set(names.values())) < len(set(paths.values())):
        names = {key: f"{folder}/{names[key]}" for folder, key in zip("AB", names, strict=True)}
        notes.append("A and B stand for the folders of two files that have one name")
    checksums = {
        names[key]: _checksum(path)
        for key, path in paths.items()
        if path.is_file() and not path.is_relative_to("/dev")  # a stream can be read only once
    }
    files = ["standard input" if name == "-" else name for name in names.values()]
    return Origin(_command(context, names, report.name), files, checksums, notes)


def _path(file: str) -> Path:
    """Of a URL, without the password or token that it may hold."""
    if "://" not in file:
        return Path(file).expanduser()
    return Path("remote:", urlsplit(file).path.lstrip("/"))


def _checksum(path: Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _command(context: typer.Context, files: dict[str, str], report: str) -> str:
    """With the flags that were given, and the seed in any case."""
    words = ["roughcore", str(context.command.name)]
    for parameter in context.command.params:
        key = str(parameter.name)
        value: Any = files.get(key, context.params.get(key))
        if parameter.param_type_name == "argument":
            words.append(f"./{value}" if value != "-" and value.startswith("-") else value)
        elif key in UNREPEATED or (value in (None, (), [], parameter.default) and key != "seed"):
            continue
        elif isinstance(value, bool):
            words.append((parameter.opts if value else parameter.secondary_opts)[0])
        else:
            for item in value if isinstance(value, list | tuple) else [value]:
                words += [parameter.opts[0], str(item)]
    return shlex.join([*words, "--report", report])
