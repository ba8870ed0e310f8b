"""The environment variables that hold a source's base URL and credentials."""

import hashlib
import os
import re
from collections.abc import Iterable

from toolpath.running.executor import SOURCE_NAMES
from toolpath_cypher.errors import RunError


def read_variables(source: str, names: Iterable[str]) -> dict[str, str]:
    """The values that are set, by their names. One source never gets what may be meant for another."""
    names = list(names)
    own = _values(_exact_prefix(source), names)
    plain = _values(_plain_prefix(source), names)
    if not plain or not _has_plain_name(source):
        return own
    rivals = _rivals(source)
    if rivals and not own:
        name = next(iter(plain)).upper()
        message = (
            f"{_plain_prefix(source)}{name} could be meant for the source {source!r} or {rivals[0]!r}. "
            f"Set {_exact_prefix(source)}{name} for {source!r}."
        )
        raise RunError("auth", "ambiguous_variable", message)
    return own if rivals else plain | own


def variable_prefix(source: str) -> str:
    """The prefix to tell a user."""
    is_plain = source.isascii() and _has_plain_name(source) and not _rivals(source)
    return _plain_prefix(source) if is_plain else _exact_prefix(source)


def _plain_prefix(source: str) -> str:
    return f"TOOLPATH_{re.sub(r'[^A-Z0-9]+', '_', source.upper())}_"


def _exact_prefix(source: str) -> str:
    """`a-b` and `a_b` have the same plain prefix, and so have all names in another script."""
    digest = hashlib.sha256(source.encode()).hexdigest()[:6].upper()
    return f"{_plain_prefix(source).rstrip('_')}_{digest}_"


def _has_plain_name(source: str) -> bool:
    return bool(re.search("[A-Za-z0-9]", source))


def _rivals(source: str) -> list[str]:
    others = [name for name in SOURCE_NAMES.get()() if name != source]
    return [name for name in others if _plain_prefix(name) == _plain_prefix(source)]


def _values(prefix: str, names: list[str]) -> dict[str, str]:
    values = {name: os.environ.get(prefix + name.upper(), "").strip() for name in names}
    return {name: value for name, value in values.items() if value}
