import base64
import hashlib
import html
import re
import shlex
import shutil
import sys

import matplotlib
import numpy as np
import pytest
from pictures import awkward_ranking, awkward_table, random_trees, wide_ranking
from test_cli import answer, run, write_pair

import roughcore as rc
from roughcore import plot


def part(path, pattern):
    return html.unescape(re.search(pattern, path.read_text("utf-8"), re.DOTALL)[1])


def lead(path):
    return part(path, r'<p class="lead">(.*?)</p>')


def repetition(path):
    return part(path, r"<pre>(.*?)</pre>")


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("mcfs", {"random_state": 5}, "9 of the 69 attributes do better than chance."),
        ("random_reducts", {"cutoff": "fast"}, "selected, without a test."),
        ("mcfs", {"cutoff": None, "balance": True}, "These 10 of the 69 attributes rank highest."),
    ],
)
def test_a_ranking_s_answer_and_the_call_that_repeats_it(page, method, options, words):
    table = awkward_table()
    result = getattr(rc.ranking, method)(table, n_subsets=100, **options)
    plot.report_ranking(result, page, table=table)
    assert lead(page).endswith(words)
    again = eval(repetition(page), {"rc": rc, "table": table})
    assert again.to_frame().equals(result.to_frame())
    assert f"roughcore {rc.__version__}" in page.read_text("utf-8")


def test_noise_is_reported_as_noise_and_a_missing_seed_is_admitted(page):
    table = rc.DecisionTable(np.zeros((12, 3)), np.arange(12) % 2)
    plot.report_ranking(rc.ranking.mcfs(table, random_state=np.random.default_rng(0)), page)
    assert lead(page) == "None of the 3 attributes stands out."
    assert "no fixed seed" in page.read_text("utf-8")
    with pytest.raises(ValueError, match="other attributes"):
        plot.report_ranking(awkward_ranking(), page, table=table)


def test_a_wide_ranking_makes_a_small_page_with_all_that_is_selected(page):
    plot.report_ranking(wide_ranking(), page)
    assert page.stat().st_size < 600_000
    assert re.findall(r"<li>(x\d+)</li>", page.read_text("utf-8")) == wide_ranking().selected


def test_a_page_does_not_depend_on_matplotlib_s_settings_or_change_them(page):
    plot.report_partitions([1, 1, 2], [1, 2, 2], page)
    expected = page.read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "black"}):
        before = dict(matplotlib.rcParams)
        plot.report_partitions([1, 1, 2], [1, 2, 2], page)
        assert dict(matplotlib.rcParams) == before
    assert page.read_bytes() == expected


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (np.arange(200) // 50 + 7, "are the same, apart from their labels."),
        (np.arange(200) // 49, "agree for the most part."),
        (np.arange(200) % 4, "no more than chance."),
    ],
)
def test_the_answer_for_partitions(page, second, words):
    plot.report_partitions(np.arange(200) // 50, second, page)
    assert lead(page).endswith(words)


@pytest.mark.parametrize(
    ("trees", "options", "words"),
    [
        (random_trees(30), {}, "are more alike than chance."),
        (random_trees(30), {"n_resamples": 0}, "were not tested against chance."),
        (("((a,b),(c,d));", "((a,c),(b,d));"), {}, "no more likeness than chance can give."),
        (("(a,b);", "(b,a);"), {}, "have the same clusters."),
    ],
)
def test_the_answer_for_trees(page, trees, options, words):
    result = rc.dendrograms.compare(*trees, **options)
    plot.report_dendrograms(result, page)
    assert lead(page).endswith(words)
    assert repr(eval(repetition(page), {"rc": rc, "A": trees[0], "B": trees[1]})) == repr(result)


def test_the_command_repeats_the_page_and_names_no_folder(tmp_path, examples, monkeypatch):
    (folder := tmp_path / "private").mkdir()
    files = folder / "it's $(a) <b>.nwk", folder / "-b.nwk"
    for file, source in zip(files, ("apes_a.nwk", "apes_b.nwk"), strict=True):
        shutil.copy(examples / source, file)
    page = folder / "my page.html"
    found = answer("compare", *files, "--permutations", 99, "--cut", "height", "--report", page)
    text = page.read_text("utf-8")
    pictures = [base64.b64decode(data).decode() for data in re.findall(r'base64,(.*?)"', text)]
    assert len(pictures) == 3
    assert not any("private" in content for content in [text, *pictures])
    assert hashlib.sha256(files[0].read_bytes()).hexdigest() in text
    assert f"{found['bakers_gamma']:.4f}" in text
    words = shlex.split(repetition(page))
    page.unlink()
    monkeypatch.chdir(folder)
    assert run(*words[1:]).exit_code == 0
    assert page.read_text("utf-8") == text


def test_a_selection_s_answer_and_the_call_that_repeats_it(page, examples):
    table = rc.read_table(examples / "zoo.csv")
    result = rc.select(table, random_state=3)
    result.to_html(page)
    assert lead(page) == f"{len(result)} of the 16 attributes are selected."
    assert f"balanced accuracy of {result.checks.accuracy:.2f}." in page.read_text("utf-8")
    assert repr(eval(repetition(page), {"rc": rc, "table": table})) == repr(result)


@pytest.mark.parametrize(
    ("check", "words"), [(True, "Neither the selected"), (False, "may be noise")]
)
def test_a_selection_from_noise_is_warned_of(page, check, words):
    cells = np.random.default_rng(0).normal(size=(80, 6))
    rc.select(rc.DecisionTable(cells, np.arange(80) % 2), check=check).to_html(page)
    assert lead(page).startswith("No signal") == check
    assert words in part(page, r'<p class="warning">(.*?)</p>')


def test_the_command_of_a_selection_has_the_table_s_flags(tmp_path, monkeypatch):
    (folder := tmp_path / "private").mkdir()
    table = awkward_table(["$x_1$", "it's; rm", "-d"], n_noise=3)
    frame = table.to_frame().rename(index="s{}".format)
    frame.iloc[:, :-1].T.to_csv(folder / "genes.csv")
    frame.iloc[:, -1].to_csv(folder / "classes.csv")
    flags = "--transpose", "--ignore", "it's; rm", "--ignore", "-d", "--no-tune", "--folds", 3
    files = "--labels", folder / "classes.csv", "--output", folder / "few.csv"
    page = folder / "page.html"
    found = answer("select", folder / "genes.csv", *flags, *files, "--report", page)
    text, words = page.read_text("utf-8"), shlex.split(repetition(page))
    assert "private" not in text
    monkeypatch.chdir(folder)
    assert answer(*words[1:]) == found
    assert page.read_text("utf-8") == text
    assert run("select", "genes.csv", "--report", "genes.csv").exit_code == 2


def test_the_command_of_a_ranking(page, examples):
    found = answer("rank", examples / "wine.csv", "--subsets", 20, "--balance", "--report", page)
    assert f"{len(found['selected'])} " in lead(page)
    assert (
        repetition(page)
        == "roughcore rank wine.csv --subsets 20 --balance --seed 0 --report report.html"
    )


def test_files_of_one_name_are_told_apart(tmp_path, page):
    files = [tmp_path / folder / "labels.csv" for folder in ("first", "second")]
    for file in files:
        file.parent.mkdir()
        file.write_text("k\n1\n1\n2\n")
    run("compare", *files, "--header", "--report", page)
    assert repetition(page).startswith("roughcore compare A/labels.csv B/labels.csv --header ")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("a.txt", "is an input"),
        ("link.html", "is an input"),
        ("no/such.html", "cannot write"),
        (".", "it is a folder"),
        ("x" * 300 + ".html", "too long"),
        ("other.csv", "ends in .html"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_target_is_refused_before_the_inputs_are_read(tmp_path, target, message):
    files = write_pair(tmp_path, "((a,b", "((a,b")
    (tmp_path / "link.html").symlink_to(files[1])
    result = run("compare", *files, "--report", tmp_path / target)
    assert (result.exit_code, [file.read_text() for file in files]) == (2, ["((a,b"] * 2)
    assert message in result.stderr
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("module", ["matplotlib", "jinja2"])
def test_a_missing_extra_is_named_before_the_inputs_are_read(tmp_path, page, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    result = run("compare", *write_pair(tmp_path, "((a,b", "((a,b"), "--report", page)
    assert result.exit_code == 2
    assert re.search(rf"need {module}.*roughcore\[plot\]", result.stderr)


def test_a_failure_leaves_the_old_page(page, monkeypatch):
    def fail(*_, **__):
        raise KeyboardInterrupt

    page.write_text("old")
    monkeypatch.setattr(plot.rankings, "convergence", fail)
    with pytest.raises(KeyboardInterrupt):
        plot.report_ranking(awkward_ranking(), page)
    assert (page.read_text(), list(page.parent.iterdir())) == ("old", [page])


def test_commands_do_not_load_matplotlib_without_a_report(python, examples):
    files = examples / "apes_a.nwk", examples / "apes_b.nwk"
    result = python("-X", "importtime", "-m", "roughcore", "compare", *files)
    assert (result.returncode, "matplotlib" in result.stderr) == (0, False)
