"""Runs each page's Python blocks and `toolpath` commands, in order."""

import re
import runpy
import shlex
import shutil

import pytest

from helpers import ROOT, toolpath
from toolpath import Catalog

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_examples_run(page, shop_url, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in BLOCK.findall(page.read_text().replace("http://127.0.0.1:8765", shop_url)):
        if language == "python":
            exec(code, namespace)
        for line in code.splitlines():
            if line.startswith("toolpath ") and not line.startswith("toolpath browse"):
                done = toolpath(*shlex.split(line, comments=True)[1:])
                assert done.returncode == 0, done.stderr
    with Catalog("acme") as catalog:
        catalog.drop()


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w/.-]+\.(?:md|png))", page.read_text())]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_what_is_generated_is_current():
    generated = runpy.run_path(str(ROOT / "scripts" / "reference.py"))["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "Run `make reference`."
