import re

import toolpath
from helpers import ROOT
from pages import run_page


def test_the_tutorial_runs_as_written(gitea, catalog, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "tutorial.md").read_text()
    for name, value in re.findall(r"(TOOLPATH_GITEA_\w+)=(\S+)", text):
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("TOOLPATH_CATALOG", catalog.name)
    real = toolpath.Catalog
    monkeypatch.setattr(toolpath, "Catalog", lambda name=catalog.name, **options: real(name, **options))
    run_page(text.replace("127.0.0.1:3000", gitea.base_url.netloc.decode()))
    issues = gitea.get("/repos/alice/teapot/issues", params={"state": "all"}).json()
    assert {(issue["title"], issue["state"], issue["comments"]) for issue in issues} == {
        ("The lid is loose", "closed", 0),
        ("The spout drips", "open", 1),
    }
