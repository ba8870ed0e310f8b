"""What a prompt implies beyond its own words."""

import re
from collections.abc import Iterable

from toolpath.language.clauses import Clause
from toolpath_ingest.words import terms

# Everyday words, and what APIs call the same thing.
_API_WORDS = {
    "bug ticket": "issue",
    "pr": "pull request",
    "k8s": "kubernetes",
    "photo picture poster cover logo": "image",
    "film": "movie",
    "song": "track",
    "actor director starring": "cast crew person",
    "channel thread": "conversation",
    "belong": "member",
    "webhook": "hook",
    "folder": "directory",
    "born": "birth birthday",
    "newest recent": "latest",
}
PEOPLE = "person user member author employee customer contact artist assignee owner collaborator".split()
_RELATED = {term: terms(meaning) for spoken, meaning in _API_WORDS.items() for term in terms(spoken)}
_PLACE = re.compile(r"\b(?:(?:in|on|from|use|using|via|our|my) (\w+)|(?<=\s)([A-Z]\w+))")
_FILE = re.compile(r"(?<![\w/:.])(?:~|\.{0,2})/[\w./-]+\.[a-z]\w{0,4}\b")


def related_terms(own: Iterable[str]) -> list[str]:
    return [related for term in own for related in _RELATED.get(term, ())]


def places_in(text: str) -> list[str]:
    """The words that may name a source, as in "a Jira ticket" and "on github"."""
    return [(match[1] or match[2]).lower() for match in _PLACE.finditer(text)]


def file_clauses(clauses: list[Clause]) -> list[Clause]:
    """A file's path is a request of its own, to read or to write that file."""
    verbs = ("read" if clause.verb in ("read", "get") else "write" for clause in clauses if _FILE.search(clause.text))
    return [Clause(f"{verb} the file at a path") for verb in dict.fromkeys(verbs)]
