"""The library's messages, as a command words them."""

import pytest
from typer.testing import CliRunner

from roughcore.cli import app
from roughcore.cli.flags import with_flags


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("use ignore=['a b'] or nominal='all'", "use --ignore 'a b' or --nominal all"),
        ("lower n_rows=, or raise limit=.", "lower --rows, or raise --limit."),
        ("give header=True or check=False", "give --header or --no-check"),
        ("n_folds must be at least 2", "--folds must be at least 2"),
        ("epsilon must be a number", "--epsilon must be a number"),
    ],
)
def test_options_become_flags(message, typed):
    assert with_flags(message) == typed


@pytest.mark.parametrize(
    "message",
    [
        "fit it with compute_distances=True",
        "false_share must be a number",
        "seed=1/index=a/table.csv: the file is empty",
        "the cell 'limit=' is no number",
    ],
)
def test_other_text_stays(message):
    assert with_flags(message) == message


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--bins 3", "--bins goes with --method random_reducts, not mcfs"),
        ("--method random_reducts --balance", "--balance goes with --method mcfs"),
    ],
)
def test_rank_refuses_the_flags_of_its_other_method(examples, flags, error):
    result = CliRunner().invoke(app, ["rank", str(examples / "zoo.csv"), *flags.split()])
    assert result.exit_code == 2
    assert error in result.stderr
