"""Imports run one way."""

import ast
from pathlib import Path

import pytest

import roughcore

ROOT = Path(roughcore.__file__).parent
METHODS = {"classical", "neighborhood", "balls", "ranking", "rules", "partitions", "dendrograms"}
LAYERS = [
    {"__main__"},
    {"cli"},
    {"estimators", "plot", "reference"},
    {"selection"},
    METHODS,
    {"table"},
    {"_common"},
    {"_kernels"},
]
AMONG_METHODS = {
    "ranking": {"classical"},
    "rules": {"classical"},
    "balls": {"classical"},
    "dendrograms": {"partitions"},
}
UPWARD = {"selection/result.py": {"plot"}}  # CheckedSelection.to_html, on use


def packages_used(source):
    """By any import, lazy ones too, or through `rc.`. Those only for annotations do not count."""
    tree, names = ast.parse(source), []
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "rc":
            names.append(f"roughcore.{node.attr}")
    inner = {name.split(".")[1] for name in names if name.startswith("roughcore.")}
    return {roughcore._HOMES.get(name, name).split(".")[0] for name in inner - {"__version__"}}


def allowed_in(package):
    level = next(number for number, layer in enumerate(LAYERS) if package in layer)
    return {package, *AMONG_METHODS.get(package, ())}.union(*LAYERS[level + 1 :])


def test_every_module_imports_downward():
    faults = {}
    for path in sorted({*ROOT.rglob("*.py")} - {ROOT / "__init__.py"}):
        name = path.relative_to(ROOT).as_posix()
        allowed = allowed_in(name.split("/")[0].removesuffix(".py")) | UPWARD.get(name, set())
        if others := packages_used(path.read_text("utf-8")) - allowed:
            faults[name] = others
    assert not faults


def test_the_reference_uses_no_kernel():
    for path in (ROOT / "reference").rglob("*.py"):
        assert "_kernels" not in packages_used(path.read_text("utf-8")), path


@pytest.mark.parametrize(
    "source",
    ["import roughcore.selection.rows", "def f():\n from roughcore import select", "rc.select(t)"],
)
def test_each_way_of_reaching_a_package_is_seen(source):
    assert packages_used(source) - allowed_in("table") == {"selection"}
