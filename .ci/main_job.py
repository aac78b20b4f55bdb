"""Run an installed roughcore's commands and estimators, and print their answers as JSON."""

import json
import subprocess
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from sklearn.pipeline import make_pipeline

from roughcore.estimators import NeighborhoodSelector, RuleClassifier

DATA = Path(__file__).resolve().parent.parent / "examples" / "data"
PROGRAM = Path(sysconfig.get_path("scripts"), "roughcore")
ZOO, WINE = DATA / "zoo.csv", DATA / "wine.csv"
COMMANDS = {
    "select": ["select", WINE, "--output", "reduced.csv"],
    "reducts": ["reducts", ZOO, "--all"],
    "neighborhoods": ["reducts", WINE, "--method", "neighborhood"],
    "balls": ["reducts", WINE, "--method", "balls"],
    "mcfs": ["rank", WINE],
    "random reducts": ["rank", ZOO, "--method", "random_reducts"],
    "rules": ["rules", WINE],
    "trees": ["compare", DATA / "apes_a.nwk", DATA / "apes_b.nwk"],
    "partitions": ["compare", ZOO, ZOO, "--column", "class"],
}


def run(arguments: list[object], folder: Path) -> subprocess.CompletedProcess[str]:
    command = [PROGRAM, *map(str, arguments), "--json"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def answer(arguments: list[object], folder: Path) -> object:
    result = run(arguments, folder)
    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr, result.stderr
    # The last bits of a logarithm differ between C libraries, and between versions of NumPy.
    return json.loads(result.stdout, parse_float=lambda text: round(float(text), 9))


def main(folder: Path) -> dict[str, object]:
    report = ["--report", "report.html"]
    if find_spec("matplotlib"):
        COMMANDS["select"] += report
    else:
        refusal = run(["select", WINE, *report], folder)
        assert refusal.returncode == 2, refusal.stderr
        assert "[plot]" in refusal.stderr, refusal.stderr
    answers = {name: answer(arguments, folder) for name, arguments in COMMANDS.items()}
    answers["reduced table"] = (folder / "reduced.csv").read_text().splitlines()
    if find_spec("matplotlib"):
        assert "<img" in (folder / "report.html").read_text(encoding="utf-8")

    wine = pd.read_csv(WINE)
    X, y = wine.drop(columns="class"), wine["class"]
    model = make_pipeline(NeighborhoodSelector(), RuleClassifier()).fit(X[::2], y[::2])
    answers["predictions"] = model.predict(X[1::2]).tolist()
    return answers


with tempfile.TemporaryDirectory() as name:
    print(json.dumps(main(Path(name)), indent=1))
