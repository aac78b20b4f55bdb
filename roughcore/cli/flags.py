"""Flags that several commands take, and the library's options spelled as flags."""

import re
import shlex
from collections.abc import Collection, Mapping
from functools import cache
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Threads = Annotated[int | None, typer.Option("--threads", min=1, help="By default, all cores.")]

# An option in a remedy, as in nominal=['age'], or at the start of a complaint. A path such as
# runs/seed=1/table.csv is neither.
_OPTION = re.compile(
    r"""(?<![^\s(])(\w+)=(?:\[?('[^']*'|"[^"]*"|True|False)\]?|(?![\w/]))|^(\w+)(?= must )"""
)


def count_flag(help: str, least: int = 1) -> Any:
    return typer.Option(min=least, metavar="N", help=help)


def refuse_flags_of_other_methods(
    context: typer.Context, method: str, options_of: Mapping[str, Collection[str]]
) -> None:
    """`options_of` has, for each method, the parameters that not all methods take."""
    for flag in context.command.params:
        owners = [owner for owner, options in options_of.items() if flag.name in options]
        source = context.get_parameter_source(flag.name or "")
        if owners and method not in owners and source and source.name != "DEFAULT":
            raise ValueError(
                f"{'/'.join(flag.opts + flag.secondary_opts)} goes with "
                f"--method {' or '.join(owners)}, not {method}"
            )


def with_flags(message: str) -> str:
    """The library's options as they are typed in a shell, where a command has such a flag."""

    def as_flag(match: re.Match[str]) -> str:
        name, value = (match[1] or match[3]).removeprefix("n_").replace("_", "-"), match[2]
        flag = f"--no-{name}" if value == "False" else f"--{name}"
        if flag not in _all_flags():
            return match[0]
        return flag if value in (None, "True", "False") else f"{flag} {shlex.quote(value[1:-1])}"

    return _OPTION.sub(as_flag, message)


@cache
def _all_flags() -> set[str]:
    from roughcore.cli import app

    group: Any = typer.main.get_command(app)
    parameters = [parameter for command in group.commands.values() for parameter in command.params]
    return {flag for parameter in parameters for flag in parameter.opts + parameter.secondary_opts}
