"""What `--explain` prints."""

from typing import Any

from toolpath.cli.output import say, warn
from toolpath.finder import Finder


def say_drawing(finder: Finder, result: Any, wanted: bool, keep_stdout_clean: bool) -> None:
    if wanted:
        from toolpath.lab.browser import explain

        query = explain(result, finder.sessions.store.scope["catalog"])
        (warn if keep_stdout_clean else say)(f"\n// Paste this into Neo4j Browser (toolpath browse):\n{query}")
