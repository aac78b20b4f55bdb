import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from test_cli import answer, run

import roughcore as rc


@pytest.fixture(scope="module")
def cells():
    """Text in which only dose matters, spelled as no float is printed."""
    rng = np.random.default_rng(0)
    dose = rng.random(60)
    spelled = [f"{value:.2f}0" for value in dose]
    spelled[7] = "NA"
    return pd.DataFrame(
        {
            "name": [f'=P "{i}", x' for i in range(60)],
            "noise": [f"{value:.3f}" for value in rng.random(60)],
            "dose": spelled,
            "remark": "none",
            "class": np.where(dose > 0.5, "01", "02"),
        }
    )


def text_of(path, **options):
    return pd.read_csv(path, dtype=str, keep_default_na=False, **options)


def test_json_equals_the_function(examples):
    found = answer("select", examples / "wine.csv", "--seed", 3, "--folds", 3)
    expected = rc.select(rc.read_table(examples / "wine.csv"), random_state=3, n_folds=3)
    assert (found["selected"], found["method"]) == (expected.selected, expected.method)
    assert found["checks"]["accuracy"] == expected.checks.accuracy
    assert answer("select", examples / "wine.csv", "--no-check")["checks"] is None


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz"])
def test_the_output_has_the_cells_as_written(cells, tmp_path, name):
    cells.to_csv(tmp_path / "in.csv", index=False)
    result = run("select", tmp_path / "in.csv", "--ignore", "remark", "--output", tmp_path / name)
    assert result.exit_code == 0
    written = text_of(tmp_path / name, sep="\t" if name.endswith("tsv") else ",")
    assert written.equals(cells[["name", "dose", "class"]])


def test_the_output_keeps_decimal_commas_from_standard_input(cells, python, tmp_path):
    german = cells.replace(r"^0\.", "0,", regex=True).drop(columns="name")
    python("-m", "roughcore", "select", "-", "--output", "o.csv", stdin=german.to_csv(sep=";"))
    assert (tmp_path / "o.csv").read_text() == german[["dose", "class"]].to_csv(sep=";")


def test_the_output_of_a_transposed_matrix_is_transposed(cells, tmp_path):
    matrix = cells.set_index("name")[["noise", "dose"]].T
    matrix.to_csv(tmp_path / "genes.csv")
    cells[["name", "class"]].to_csv(tmp_path / "labels.csv", index=False)
    flags = ["--transpose", "--labels", tmp_path / "labels.csv", "--output", tmp_path / "out.csv"]
    run("select", tmp_path / "genes.csv", *flags)
    assert (tmp_path / "out.csv").read_text() == matrix.loc[["dose"]].to_csv()


def test_the_output_of_arff(cells, tmp_path):
    header = (
        "@relation r\n@attribute noise real\n@attribute dose real\n@attribute c {01,02}\n@data\n"
    )
    known = cells.drop(index=7)[["noise", "dose", "class"]]
    (tmp_path / "in.arff").write_text(header + known.to_csv(index=False, header=False))
    run("select", tmp_path / "in.arff", "--output", tmp_path / "out.csv")
    assert text_of(tmp_path / "out.csv").to_numpy().tolist() == known.to_numpy()[:, 1:].tolist()


def test_the_output_of_parquet(cells, tmp_path):
    typed = pd.read_csv(io.StringIO(cells.to_csv(index=False)), index_col="name")
    typed["dose"] = (typed["dose"] * 100).round().astype("Int16")
    typed.to_parquet(tmp_path / "in.parquet")
    for name in ("out.parquet", "out.csv.gz"):
        run("select", tmp_path / "in.parquet", "--output", tmp_path / name)
    kept = typed[["dose", "class"]]
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), kept)
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode() == kept.to_csv()


def test_bad_outputs_are_refused_and_the_input_stays(cells, tmp_path):
    source = tmp_path / "in.csv"
    cells.to_csv(source, index=False)
    (tmp_path / "link.csv").symlink_to(source)
    for name, message in [
        ("in.csv", "is an input"),
        ("link.csv", "is an input"),
        ("out.xlsx", "end the name in"),
        ("out.parquet", "end the name in"),
        ("absent/out.csv", "absent"),
    ]:
        result = run("select", source, "--output", tmp_path / name)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr
    assert text_of(source).equals(cells)
    assert len(list(tmp_path.iterdir())) == 2


def test_files_that_are_read_under_another_name_are_inputs_too(cells, tmp_path):
    data, text = tmp_path / "t.dat", cells[["dose", "class"]].to_csv(index=False, header=False)
    data.write_text(text)
    (tmp_path / "t.hdr").write_text("dose numeric\nclass nominal decision\n")
    assert "is an input" in run("select", tmp_path / "t.hdr", "--output", data).stderr
    with data.open() as stream:
        command = [sys.executable, "-m", "roughcore", "select", "-", "--output", data]
        assert b"is an input" in subprocess.run(command, stdin=stream, capture_output=True).stderr
    assert data.read_text() == text


def test_names_stay_text_in_the_terminal(cells, tmp_path):
    cells.rename(columns={"dose": "\x1b[31m[red]"}).to_csv(tmp_path / "in.csv", index=False)
    assert "attributes: \\x1b[31m[red]\n" in run("select", tmp_path / "in.csv").stdout
