"""Every call that the page on other tools recommends exists, and runs."""

import re
import shlex
from pathlib import Path

from matplotlib import pyplot
from test_cli import run

import roughcore as rc

PAGE = (Path(__file__).parent.parent / "docs" / "migrating.md").read_text()
OURS = [
    code for cell in re.findall(r"(?m)^\|.*\|(.*)\|$", PAGE) for code in re.findall("`(.*?)`", cell)
]
COMMANDS = [code for code in OURS if code.startswith("roughcore ")]
# The rest are options and their values, which continue a call before them.
CALLS = [code for code in OURS if code not in COMMANDS and not re.fullmatch(r'\w+=|"\w+"', code)]


def test_the_calls_run(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    table = rc.read_table(examples / "zoo.csv")
    names = {
        "rc": rc,
        "path": examples / "zoo.csv",
        "table": table,
        "frame": table.to_frame(),
        "attributes": ["Milk", "Legs"],
        "label": 1,
        "labels": table.y,
        "numbers": rc.read_table(examples / "wine.csv").select(range(6)),
        "A": examples / "apes_a.nwk",
        "B": examples / "apes_b.nwk",
    }
    assert len(CALLS) > 60
    for call in CALLS:
        exec(call, names)
    pyplot.close("all")


def test_the_commands_run(examples):
    files = {
        "FILE": examples / "zoo.csv",
        "A": examples / "apes_a.nwk",
        "B": examples / "apes_b.nwk",
    }
    assert COMMANDS
    for command in COMMANDS:
        assert run(*(files.get(word, word) for word in shlex.split(command)[1:])).exit_code == 0
