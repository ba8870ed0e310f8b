"""Looks up the API words for everyday nouns and verbs, in `nouns.txt` and `verbs.txt`."""

from functools import cache
from importlib.resources import files

from toolpath_ingest.text.words import stem

_PARTICLES = frozenset("up down on off in into out away back over".split())
_PARTICLE_REACH = 4  # words that may stand between a verb and its particle

_Synonym = tuple[list[str], list[str]]  # the words of an everyday wording, and their meanings


def verb_meanings(opening: list[str]) -> list[str]:
    """Returns the API verbs for the verb that the words start with, which may be phrasal: "take it down"."""
    return _meanings("verbs.txt", opening)


def noun_meanings(given: list[str]) -> list[list[str]]:
    """Returns the API words for each word that has some."""
    return [meanings for at in range(len(given)) if (meanings := _meanings("nouns.txt", given[at:]))]


def _meanings(word_list: str, given: list[str]) -> list[str]:
    first = stem(given[0]) if given else ""
    for wording, meanings in _by_first_stem(word_list, first[:1]).get(first, ()):
        own, rest = [*map(stem, wording[1:])], [*map(stem, given[1 : 1 + _PARTICLE_REACH])]
        is_particle = len(own) == 1 and own[0] in _PARTICLES
        if own == rest[: len(own)] or (is_particle and own[0] in rest):
            return meanings
    return []


@cache
def _by_first_stem(word_list: str, initial: str) -> dict[str, list[_Synonym]]:
    """Returns the entries with one initial, longest first. Stemming all would double a first search's time."""
    found: dict[str, list[_Synonym]] = {}
    for wording, meanings in _entries(word_list):
        if wording[0][0] == initial:
            found.setdefault(stem(wording[0]), []).append((wording, meanings))
    return found


@cache
def _entries(word_list: str) -> list[_Synonym]:
    text = (files("toolpath.search") / word_list).read_text(encoding="utf-8")
    lines = [line.split(": ") for line in text.splitlines() if line and not line.startswith("#")]
    entries = [(each.split(), meanings.split()) for wordings, meanings in lines for each in wordings.split(", ")]
    return sorted(entries, key=lambda entry: -len(entry[0]))
