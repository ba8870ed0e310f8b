"""Loads query texts. `@name(a, b)` includes `fragments/name.cypher`, with `a` for `@1` and `b` for `@2`."""

import re
from functools import cache
from importlib.resources import files
from typing import LiteralString

_QUERIES = files("toolpath_cypher") / "queries"
_INCLUDE = re.compile(r"@([a-z_]+)\(([^()]*)\)")


@cache
def query_text(name: str, identifier: str = "") -> LiteralString:
    """Returns a query. Only fragments and the catalog's generated identifier are ever written into its text."""
    return "CYPHER 5\n" + _with_fragments(_file(name)).replace("CATALOG_ID", identifier)


@cache
def sent_text(name: str, identifier: str = "") -> LiteralString:
    """Returns the query with its parameters as members of one map, `$p`.

    Neo4j plans a query anew for each type and size of a parameter, but not of a member. So each query has one plan.
    """
    return re.sub(r"\$(?=\w)", "$p.", query_text(name, identifier))


def queries_in(folder: str) -> list[str]:
    names = sorted(file.name for file in (_QUERIES / folder).iterdir())
    return [f"{folder}/{name.removesuffix('.cypher')}" for name in names if name.endswith(".cypher")]


def _with_fragments(text: str) -> str:
    return _INCLUDE.sub(_fragment, text)


def _fragment(include: re.Match[str]) -> str:
    arguments = [argument.strip() for argument in include[2].split(",")]
    lines = [line for line in _file(f"fragments/{include[1]}").splitlines() if not line.lstrip().startswith("//")]
    return _with_fragments(re.sub(r"@(\d)", lambda place: arguments[int(place[1]) - 1], "\n".join(lines)))


@cache
def _file(name: str) -> str:
    return (_QUERIES / f"{name}.cypher").read_text(encoding="utf-8")
