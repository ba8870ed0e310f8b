"""A goal without its values, as traces and lessons keep it."""

import re
from collections.abc import Iterable

from toolpath.search.mentions import without_values
from toolpath_ingest.text.words import words


def scrub(goal: str, values: Iterable[str] = ()) -> str:
    """The goal without what it quotes, names or counts, and without any word that the run sent as a value."""
    sent = {word for value in values for word in words(value[:200])}
    kept = [word for word in re.findall(r"\S+", without_values(goal)) if not re.search(r"[\d@/=]", word)]
    return " ".join(word for word in kept if not sent.intersection(words(word))) or "goal"
