"""What APIs call the things and actions that people have other words for."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from toolpath_ingest.text.words import stem

_PARTICLES = frozenset("up down on off in into out away back over".split())
_PARTICLE_REACH = 4  # words that may stand between a verb and its particle


@dataclass(frozen=True)
class _Entry:
    stems: list[str]
    meanings: list[str]

    def opens(self, stems: list[str]) -> bool:
        if self.stems[-1] in _PARTICLES and len(self.stems) == 2:
            return self.stems[1] in stems[1 : 1 + _PARTICLE_REACH]
        return self.stems == stems[: len(self.stems)]


def verb_meanings(opening: list[str]) -> list[str]:
    """The API verbs for the verb that these words start with. "Take it down" is read whole, and not as "take"."""
    return _meanings("verbs.txt", [stem(word) for word in opening[: 1 + _PARTICLE_REACH]])


def noun_meanings(spoken: list[str]) -> list[list[str]]:
    """The API words for each of these words that has some."""
    stems = [stem(word) for word in spoken]
    found = (_meanings("nouns.txt", stems[at : at + 1 + _PARTICLE_REACH]) for at in range(len(stems)))
    return [meanings for meanings in found if meanings]


def _meanings(word_list: str, stems: list[str]) -> list[str]:
    entries = _entries(word_list).get(stems[0], []) if stems else []
    return next((entry.meanings for entry in entries if entry.opens(stems)), [])


@cache
def _entries(word_list: str) -> dict[str, list[_Entry]]:
    """By their first stem, the longest wording first."""
    entries = []
    for line in (files("toolpath.search") / word_list).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            wordings, _, meanings = line.partition(": ")
            entries += [_Entry([*map(stem, wording.split())], meanings.split()) for wording in wordings.split(", ")]
    by_stem: dict[str, list[_Entry]] = {}
    for entry in sorted(entries, key=lambda entry: -len(entry.stems)):
        by_stem.setdefault(entry.stems[0], []).append(entry)
    return by_stem
