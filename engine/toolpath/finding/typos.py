"""Reads a prompt's typos as the catalog's own words."""

import threading
from collections import OrderedDict

from toolpath.reading.spelling import corrected, suspects_in
from toolpath.session import Session
from toolpath_cypher.queries import find

_CACHED_VOCABULARIES = 8
_vocabularies: OrderedDict[int, frozenset[str]] = OrderedDict()
_lock = threading.Lock()


def without_typos(session: Session, prompt: str) -> str:
    """The model's tokenizer serves as the dictionary, so that "flight" never becomes the catalog's "fight"."""
    suspects = suspects_in(prompt, session.embedder().knows)
    return corrected(prompt, suspects, _vocabulary(session)) if suspects else prompt


def _vocabulary(session: Session) -> frozenset[str]:
    """The words of the entities' names. A revision starts from the clock, so it tells catalogs apart as well."""
    revision = session.state.revision
    if (known := _vocabularies.get(revision)) is not None:
        return known
    found = frozenset(word for name in find.entities(session.reader) for word in name.split("_"))
    with _lock:
        _vocabularies[revision] = found
        if len(_vocabularies) > _CACHED_VOCABULARIES:
            _vocabularies.popitem(last=False)
    return found
