"""Runs each page's Python blocks and `toolpath` commands in order, and checks any `output` block after them."""

import contextlib
import io
import re
import runpy
import shlex
import shutil

import pytest

from helpers import ROOT, toolpath

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```(?:\n+```output\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
ACME = re.compile(r"""(?:(?<=Catalog\(")|(?<=-c )|(?<=--catalog ))acme\b""")  # the pages' catalog


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_examples_run(page, new_catalog, shop_url, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOOLPATH_CATALOG", new_catalog().name)
    text = ACME.sub(new_catalog().name, page.read_text()).replace("http://127.0.0.1:8765", shop_url)
    namespace = {}
    for language, code, shown in BLOCK.findall(text):
        printed = run_python(code, namespace) if language == "python" else run_commands(code)
        assert [line for line in shown.splitlines() if not is_among(line, printed)] == [], printed


def run_python(code, namespace):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, namespace)
    return printed.getvalue()


def run_commands(code):
    printed = ""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("toolpath ") and not line.startswith("toolpath browse"):
            done = toolpath(*shlex.split(line, comments=True)[1:])
            expected = re.search(r"# exits with (\d)", line)
            assert done.returncode == (int(expected[1]) if expected else 0), done.stdout + done.stderr
            printed += done.stderr + done.stdout
    return printed


def is_among(line, printed):
    """Spacing does not count, and `...` stands for any text."""
    pattern = ".*".join(re.escape("".join(part.split())) for part in line.split("..."))
    return re.search(pattern, "".join(printed.split()))


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w/.-]+\.(?:md|png))", page.read_text())]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_what_is_generated_is_current():
    generated = runpy.run_path(str(ROOT / "scripts" / "reference.py"))["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "Run `make reference`, which is `python scripts/reference.py`."
