"""What APIs call the things and deeds that people have other words for."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from toolpath.reading.vocabulary import names_of_role
from toolpath_ingest.text.words import nouns, stem, words

_PARTICLES = frozenset("up down on off in into out away back over".split())
_PARTICLE_REACH = 4  # words that may stand between a verb and its particle

_ADDRESSEES = ("to", "to number", "to address", "to email", "ship to", "email")
# What people say, and the member that an API may have in its place, best first.
_OTHER_MEMBERS = {
    **dict.fromkeys(("author", "poster"), ("from",)),
    **dict.fromkeys(("to", "recipient", "receiver", "addressee", "destination"), _ADDRESSEES),
    **dict.fromkeys(("sender", "origin"), ("from", "from number", "from address", "from email", "ship from")),
    **dict.fromkeys(("branch", "source branch", "head branch"), ("head ref", "source branch")),
    **dict.fromkeys(("target branch", "base branch"), ("base ref", "target branch")),
    **dict.fromkeys(("customer", "client"), ("customer", "client", "contact")),
    **dict.fromkeys(("supplier", "vendor"), ("supplier", "vendor", "contact")),
    "reviewer": ("requested reviewer", "requested reviewers", "user"),
    **dict.fromkeys(("commenter", "uploader"), ("author", "user", "created by")),
    "assigned to": ("assignee",),
    "status": ("phase",),
    **dict.fromkeys(("sent", "posted", "received"), ("created", "created at", "date created", "timestamp", "ts")),
    **dict.fromkeys(("hired", "hire date"), ("hired at", "start date", "employment start date")),
    "surname": ("last name", "family name"),
    "title": ("subject", "summary"),
    "job title": ("title",),
    "email address": ("email",),
    "phone number": ("phone",),
}
# Words that stand for each other in a name, although their stems differ.
_OTHER_WORDS = (
    "submit submission",
    "expire expiry expiration",
    "publish publication",
    "deliver delivery",
    "approve approval",
    "pay payment",
    "value amount",
    "time timestamp ts",
    "show program",
    "first given",
    "last family",
    "birth born",
    "price fee rate",
)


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


def are_interchangeable(first: str, second: str) -> bool:
    """Whether APIs use both for one thing, as they do "bill" and "invoice". A bug is only one kind of issue."""
    return any({stem(first), stem(second)} <= set(map(stem, meanings)) for meanings in noun_meanings([first]))


def member_names(said: str) -> list[str]:
    """What a result may call a role or a field, best first."""
    return [*names_of_role(said), *_OTHER_MEMBERS.get(" ".join(nouns(said)), ())]


def rewordings(said: str) -> list[str]:
    """The same with one word changed: "submitted" gives "submission", and "deal value" gives "deal amount"."""
    spelled = words(said)
    return [
        " ".join([*spelled[:at], other, *spelled[at + 1 :]])
        for at, word in enumerate(spelled)
        for other in _other_words().get(stem(word), ())
        if stem(other) != stem(word)
    ]


@cache
def _other_words() -> dict[str, list[str]]:
    return {stem(word): row.split() for row in _OTHER_WORDS for word in row.split()}


def _meanings(word_list: str, stems: list[str]) -> list[str]:
    entries = _entries(word_list).get(stems[0], []) if stems else []
    return next((entry.meanings for entry in entries if entry.opens(stems)), [])


@cache
def _entries(word_list: str) -> dict[str, list[_Entry]]:
    """By their first stem, the longest wording first."""
    entries = []
    for line in (files("toolpath.reading") / word_list).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            wordings, _, meanings = line.partition(": ")
            entries += [_Entry([*map(stem, wording.split())], meanings.split()) for wording in wordings.split(", ")]
    by_stem: dict[str, list[_Entry]] = {}
    for entry in sorted(entries, key=lambda entry: -len(entry.stems)):
        by_stem.setdefault(entry.stems[0], []).append(entry)
    return by_stem
