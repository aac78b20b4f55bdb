"""The documentation site leaves out no page and no subpackage."""

import inspect
import re
from pathlib import Path

import pytest

import roughcore

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"


def test_every_page_is_in_the_navigation():
    listed = re.findall(r'"([\w/-]+\.md)"', (ROOT / "zensical.toml").read_text(encoding="utf-8"))
    assert sorted(listed) == sorted(p.relative_to(DOCS).as_posix() for p in DOCS.rglob("*.md"))


@pytest.mark.parametrize(
    ("package", "page"), [(roughcore, "index"), (roughcore.reference, "reference")]
)
def test_every_public_name_is_in_the_api_reference(package, page):
    pages = {path.stem: path.read_text(encoding="utf-8") for path in DOCS.glob("api/*.md")}
    for name in package.__all__:
        if inspect.ismodule(member := getattr(package, name)):
            assert f"::: {member.__name__}\n" in "".join(pages.values())
        else:
            assert re.search(rf"\b{name}\b", pages[page])
