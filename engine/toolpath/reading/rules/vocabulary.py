"""How a request's words compare with a tool's own."""

from functools import lru_cache

from toolpath.search.synonyms import noun_meanings
from toolpath_ingest.text.words import stem, words

_JOINING = frozenset("a an the of at on in is has was by for to".split())


@lru_cache(maxsize=16384)
def stems(text: str) -> frozenset[str]:
    """The words that carry a name's meaning: `created_at` gives the stem of "created"."""
    spelled = words(text)
    return frozenset(map(stem, [word for word in spelled if word not in _JOINING] or spelled))


def meanings(spoken: list[str]) -> list[str]:
    """What APIs call the things that these words name, the usual word for each first."""
    return [meaning for each in noun_meanings(spoken) for meaning in each]


def senses(noun: str) -> set[str]:
    """Its stem, and that of the usual API word for it: "ticket" is also "issue", and "issue" is not "ticket"."""
    usual = [*map(stem, meanings([noun]))]
    return {stem(noun), *usual[: 2 if usual[:1] == [stem(noun)] else 1]}


PEOPLE = stems("person user member account author employee customer contact assignee owner collaborator people")
