"""The file argument and the flags that every command on a table takes."""

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from roughcore._common.writing import check_writable
from roughcore.cli.output import note, one_message

if TYPE_CHECKING:
    from roughcore.table import DecisionTable
    from roughcore.table.files.original import Original


Cutting = Literal["equal_frequency", "equal_width", "mdl", "chimerge", "max_discernibility"]
Opened = tuple[Any, "Original | None"]


def _columns(help: str) -> Any:
    return typer.Option(metavar="NAMES", help=help)


def read(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="Text, Excel, Parquet, ARFF, KEEL, RSES or Rseslib; - for standard input.",
        ),
    ],
    *,
    decision: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The column of classes. By default, the last."),
    ] = None,
    nominal: Annotated[
        list[str] | None, _columns("Columns to take as symbols, separated by commas; or 'all'.")
    ] = None,
    numeric: Annotated[list[str] | None, _columns("Columns to take as numbers.")] = None,
    index: Annotated[list[str] | None, _columns("The column of row names.")] = None,
    ignore: Annotated[list[str] | None, _columns("Columns to leave out.")] = None,
    groups: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The column that marks replicates of one subject."),
    ] = None,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="Attributes are in rows, samples in columns.")
    ] = False,
    labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="Sample names and their classes.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The Excel sheet.")] = None,
    separator: Annotated[
        str | None,
        typer.Option(metavar="CHAR", help="Between cells: a character, 'tab' or 'space'."),
    ] = None,
    decimal: Annotated[str | None, typer.Option(metavar="MARK", help="'.' or ','.")] = None,
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header", help="Whether the first row holds names.", show_default=False
        ),
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1250.")] = None,
) -> "tuple[DecisionTable, Original]":
    from roughcore.table.files.reading import Format, read_file

    columns = {"nominal": nominal, "numeric": numeric, "index": index, "ignore": ignore}
    return read_file(
        file,
        Format(sheet, separator, decimal, header, encoding),
        decision,
        transpose,
        labels,
        groups,
        **with_typed_names(columns),
    )


def with_typed_names(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that list columns, as the library takes them."""
    from roughcore.table.names import Typed

    typed: dict[str, Any] = {
        flag: [Typed(value) for value in flags[flag]] if flags[flag] else None
        for flag in ("nominal", "numeric", "index", "ignore")
    }
    return flags | typed | ({"nominal": "all"} if flags["nominal"] == ["all"] else {})


def _read_here(file: str, flags: dict[str, Any], options: dict[str, Any], _: ExitStack) -> Opened:
    return read(file, **flags)


def check_outputs(inputs: list[str | None], outputs: list[Path]) -> None:
    """Before the long work."""
    if not outputs:
        return
    from roughcore.table.files.reading import files_behind

    taken = [Path(f).expanduser().resolve() for name in inputs if name for f in files_behind(name)]
    for output in outputs:
        path = output.expanduser().resolve()
        if any(
            path == other or (path.exists() and other.exists() and path.samefile(other))
            for other in taken
        ):
            raise ValueError(f"{output} is an input or another output; choose another name")
        check_writable(output)
        taken.append(path)


def takes_table(
    command: Callable[..., None],
    opener: Callable[[str, dict[str, Any], dict[str, Any], ExitStack], Opened] = _read_here,
) -> Callable[..., None]:
    """Replace a command's first parameter, the table, by the parameters of `read`.

    Its options of type Path are its outputs. A parameter named `original` gets the file's cells.
    `opener` gets the file, its flags, the other options, and a stack that the command's end closes.
    """
    file, *flags = inspect.signature(read).parameters.values()
    wanted = inspect.signature(command).parameters
    own = [parameter for parameter in list(wanted.values())[1:] if parameter.name != "original"]

    @functools.wraps(command)
    def with_file(file: str, **options: Any) -> None:
        with one_message(file), ExitStack() as cleanup:
            check_outputs(
                [file, options["labels"]], [o for o in options.values() if isinstance(o, Path)]
            )
            said = {flag.name: options.pop(flag.name) for flag in flags}
            table, original = opener(file, said, options, cleanup)
            if "original" in wanted:
                options["original"] = original
            del original  # it holds the whole file
            for text in table.notes:
                note(text)
            command(table, **options)

    parameters = [file, *own, *flags]
    with_file.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_file.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_file
