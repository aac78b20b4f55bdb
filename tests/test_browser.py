"""The reports as a real browser shows them. It opens local files, and resolves no host name."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from pictures import AWKWARD, NAMES, awkward_table, random_trees, wide_ranking

import roughcore as rc

BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(
    BROWSER is None, reason="neither chromium nor google-chrome is installed"
)

PAGES = ["ranking", "wide", "partitions", "trees", "selection"]
PHONE = 320
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# Reports forbid scripts, so a page around them looks in.
INSPECTOR = """<script>
onload = () => {
  const look = (frame) => {
    const page = frame.contentDocument, all = (what) => [...page.querySelectorAll(what)];
    all("details").forEach((part) => part.open = true);
    const bytes = (image) => Uint8Array.from(atob(image.src.split(",")[1]), (c) => c.charCodeAt(0));
    const drawing = (image) =>
      new DOMParser().parseFromString(new TextDecoder().decode(bytes(image)), "image/svg+xml");
    return [frame.name, {
      title: page.title,
      headings: all("h2").map((node) => node.innerText),
      leadBottom: page.querySelector(".lead").getBoundingClientRect().bottom,
      texts: all("li, td").map((node) => node.innerText),
      labels: all("img").flatMap((image) => [...drawing(image).querySelectorAll("text")])
        .map((node) => node.textContent),
      tags: [...new Set(all("*").map((node) => node.localName))],
      addresses: all("[src], [href]").map((node) => (node.src || node.href).slice(0, 5)),
      requests: frame.contentWindow.performance.getEntriesByType("resource").length,
      imageWidths: all("img").map((image) => image.naturalWidth),
      width: page.documentElement.scrollWidth,
    }];
  };
  const found = Object.fromEntries([...document.querySelectorAll("iframe")].map(look));
  document.body.textContent = JSON.stringify(found);
};
</script>"""


def browse(page, *flags):
    # Chromium's sandbox cannot start as root, which is what a container's user often is.
    as_root = ["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0)
    profile = f"--user-data-dir={page.parent / 'profile'}"
    command = [BROWSER, "--headless", "--disable-gpu", profile, *OFFLINE, *as_root, *flags]
    return subprocess.run(
        [*command, page.as_uri()], capture_output=True, check=True, timeout=120
    ).stdout.decode()


def _needing_all(names):
    """Each attribute alone marks a class, so all are selected."""
    classes = np.arange(20 * (len(names) + 1)) // 20
    return {name: classes == at for at, name in enumerate(names)}, classes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    names = [*NAMES, "基因", "x" * 200]
    table = awkward_table(names)
    rc.plot.report_ranking(
        rc.ranking.mcfs(table, n_subsets=200), folder / "ranking.html", table=table
    )
    rc.plot.report_ranking(wide_ranking(), folder / "wide.html")
    rc.select(rc.DecisionTable(*_needing_all(names)), tune=False).to_html(folder / "selection.html")
    titles = names[0], names[-1]
    rc.plot.report_partitions(names, names[::-1], folder / "partitions.html", titles=titles)
    trees = rc.dendrograms.compare(*random_trees(len(names), names))
    rc.plot.report_dendrograms(trees, folder / "trees.html", titles=titles)
    return folder


@pytest.fixture(scope="module")
def seen(folder):
    frames = (
        f'<iframe name="{name}" src="{name}.html" width="{PHONE}"></iframe>' for name in PAGES
    )
    (folder / "inspector.html").write_text(INSPECTOR + "".join(frames))
    shown = browse(folder / "inspector.html", "--allow-file-access-from-files", "--dump-dom")
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.DOTALL)[1]))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_complete_offline_and_fits_a_phone(seen, name):
    page = seen[name]
    assert (set(page["addresses"]), page["requests"]) == ({"data:"}, 0)
    assert min(page["imageWidths"]) > 0
    assert page["width"] <= PHONE
    assert page["leadBottom"] < 400
    assert page["headings"] == ["Evidence", "How to repeat this"]


@pytest.mark.parametrize("name", [name for name in PAGES if name != "wide"])
def test_names_stay_text(seen, name):
    page = seen[name]
    assert not {"script", "b"} & set(page["tags"])
    assert page["title"].endswith("?")
    assert {"$x_1$", "=SUM(A1)", "ген", "基因"} <= set(page["labels"])
    assert any(label.startswith("<scr") for label in page["labels"])
    if name in ("ranking", "selection"):
        assert {*AWKWARD, r"two\nlines"} <= set(page["texts"])


def test_a_wide_ranking_prints_on_a_few_pages(folder):
    browse(folder / "wide.html", f"--print-to-pdf={folder / 'wide.pdf'}")
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", (folder / "wide.pdf").read_bytes())) <= 12
