"""The `roughcore` command."""

from typing import Annotated

import typer

from roughcore.cli import compare, describe, rank, reducts, rules, select

app = typer.Typer(
    help="Which attributes of a table matter?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(select.select)
app.command()(reducts.reducts)
app.command()(rank.rank)
app.command()(rules.rules)
app.command()(compare.compare)
app.command()(describe.describe)


def _show_version(wanted: bool) -> None:
    if wanted:
        from roughcore import show_config

        show_config()
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_show_version,
            is_eager=True,
            help="Show the version and the build.",
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    app(prog_name="roughcore")
