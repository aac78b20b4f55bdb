"""The examples in docstrings, in the documentation and in examples/."""

import doctest
import pkgutil
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

import roughcore
from roughcore.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = [
    found
    for page in PAGES
    for found in re.findall(
        r"```console\n\$ roughcore (.*?)\n(.*?)```", page.read_text(), re.DOTALL
    )
]


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in p.read_text()], ids=lambda p: p.name)
def test_python_in_pages(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert doctest.testfile(str(page), module_relative=False).failed == 0


@pytest.mark.parametrize(("command", "output"), COMMANDS, ids=[c for c, _ in COMMANDS])
def test_commands_in_pages(command, output, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert CliRunner().invoke(app, shlex.split(command)).stdout == output


def test_docstrings():
    names = [module.name for module in pkgutil.walk_packages(roughcore.__path__, "roughcore.")]
    results = [doctest.testmod(import_module(name)) for name in names if "._" not in name]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_examples(python, script):
    result = python(script)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout
