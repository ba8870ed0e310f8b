"""Binds a name to one of an entity's fields. Case, separators and plurals aside, it must be exact."""

import re
from collections.abc import Iterator

from toolpath.planning.schema.entities import Entity
from toolpath_ingest.text.words import canonical


def fields_named(entity: Entity, name: str) -> list[str]:
    """Returns the fields or objects that a name means. More than one is an ambiguity."""
    paths = paths_of(entity)
    if name in paths:
        return [paths[name]]
    wanted = canonical(name)
    if whole := [path for plain, path in paths.items() if canonical(plain) == wanted]:
        return whole
    roles = {"id": next(iter(entity.id_fields), None), "created": entity.facts.created, "updated": entity.facts.updated}
    if role := roles.get(wanted):
        return [role]
    for path, facts in entity.facts.fields.items():
        if facts.open and name.startswith(f"{path.replace('[]', '')}."):
            return [name]
    return []


def fields_ending_in(entity: Entity, name: str) -> list[str]:
    """Returns the paths that end with the name, or that it continues into an open map."""
    wanted = canonical(name)
    found = [path for plain, path in paths_of(entity).items() if wanted in map(canonical, _endings(plain))]
    for path, facts in entity.facts.fields.items():
        heads = [head for head in _endings(path) if facts.open and name.startswith(f"{head}.")]
        found += [path + name.removeprefix(head) for head in heads[:1]]
    return found


def paths_of(entity: Entity) -> dict[str, str]:
    """Returns each field and each object on the way to one, by its path without `[]`."""
    paths = {path.replace("[]", ""): path for path in (*entity.keys, *entity.facts.fields)}
    for path in list(paths.values()):
        for dot in re.finditer(r"\.", path):
            paths.setdefault(path[: dot.start()].replace("[]", ""), path[: dot.start()])
    return paths


def leaves_below(entity: Entity, path: str) -> list[str]:
    return [each for each in entity.facts.fields if each.startswith(f"{path}.")]


def _endings(path: str) -> Iterator[str]:
    return (path[dot.end() :] for dot in re.finditer(r"\.", path))
