"""The README and the pages under docs/ are true: their examples run, and their links lead somewhere."""

import re
import runpy
import shutil

import pytest

from helpers import ROOT
from pages import BLOCK, run_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The tutorial needs a Gitea, and is run in e2e/.
WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text()) and page.name != "tutorial.md"]
ACME = re.compile(r"""(?:(?<=Catalog\(")|(?<=-c )|(?<=--catalog ))acme\b""")  # the pages' catalog


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, new_catalog, shop_url, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOOLPATH_CATALOG", new_catalog().name)
    run_page(ACME.sub(new_catalog().name, page.read_text()).replace("http://127.0.0.1:8765", shop_url))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`([\w/]+(?:\.py|\.pyi|\.cypher|/))`", (ROOT / "docs" / "architecture.md").read_text())
    folders = ("engine", "ingest", "cypher", "tests", "scripts")
    paths = [f"/{path.relative_to(ROOT).as_posix()}/" for folder in folders for path in (ROOT / folder).rglob("*")]
    assert [name for name in named if not any(f"/{name.rstrip('/')}/" in path for path in paths)] == []


def test_what_is_generated_is_current():
    generated = runpy.run_path(str(ROOT / "scripts" / "reference.py"))["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "Run `make reference`, which is `python scripts/reference.py`."
