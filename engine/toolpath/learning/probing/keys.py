"""Which field each single read takes, where each foreign key leads, and which parent a thing belongs to."""

import re
from collections.abc import Iterator
from typing import Any

from toolpath.learning.probing.api import Api
from toolpath.learning.probing.crawl import Crawl, Record, key_places, parents_of, whole_list
from toolpath_ingest.graph.maps.facts import entity_of, key_fields, name_fields, short, split
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.inference.places import arguments_of
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import NO_KEY, DoubtedFact, FactPath
from toolpath_ingest.text.words import canonical

_MAX_CANDIDATES = 4  # fields that are tried in place of a key that fails
_LEAST_MISSES = 3  # one or two values may be those of deleted rows
_LEAST_WITNESSES = 3
_TELLING = re.compile(r"(?=.*\d)[\w:-]{3,}")  # neither a word nor a small number, which match by chance


def check_keys(crawl: Crawl, api: Api) -> None:
    """A key holds if the single read, given a listed row's value, returns that row."""
    for entity in api.entities:
        listed = [row for row in crawl.records.get(entity, ()) if "[]" in row.returns.at]
        listed = [row for row in listed if row.returns.covers == "all"] or listed
        for tool in crawl.single_reads(entity):
            places = key_places(tool)
            place, (name, *others) = next(each for each in places.items() if entity_of(each[1][0]) == entity)
            path, rows = ("tools", tool.name, "parameters", place, "is"), [r for r in listed if r.keys_for(places)]
            tried = [rows[0], rows[-1]] if rows and not others else []
            if not tried:
                api.leave(path, "No list gave a row to read.")
            elif _reads_back(crawl, tool, tried, name, split(name)[2]):
                api.confirm(path, len({row.identity for row in tried}))
            elif field := next((f for f in _unique(rows) if _reads_back(crawl, tool, tried, name, f)), None):
                reason = f"{tool.name} returns a row for its `{field}`, and not for its `{split(name)[2]}`."
                for fact in _same_claims(api, tool, place):
                    api.settle(fact, [f"{split(name)[1]}.{field}"], len(tried), reason)
            else:
                api.leave(path, "It did not return a listed row for this or any other field.")


def _reads_back(crawl: Crawl, tool: ToolSchema, rows: list[Record], name: str, field: str) -> bool:
    for row in rows:
        if row.value(field) is None:
            return False
        found = crawl.fetch(tool, (row.keys_for(key_places(tool)) or {}) | {name: row.value(field)}).rows
        shown = [path for path in key_fields(row.facts) if found and found[0].values(path) and row.values(path)]
        if not found or any(str(found[0].value(path)) != str(row.value(path)) for path in shown):
            return False
    return True


def _unique(rows: list[Record]) -> list[str]:
    """The fields that could identify these rows, the known keys and names first."""
    facts, siblings = rows[0].facts, {row.identity: row for row in rows if row.parents == rows[0].parents}.values()
    plain = [path for path, each in facts.fields.items() if each.type in ("string", "integer") and "[]" not in path]
    paths = dict.fromkeys([*key_fields(facts), *sorted(plain, key=lambda path: path not in name_fields(facts))])
    columns = {path: {row.value(path) for row in siblings} for path in paths}
    unique = [path for path, values in columns.items() if len(values - {None}) == len(siblings)]
    return sorted(unique, key=lambda path: any(" " in str(each) for each in columns[path]))[: _MAX_CANDIDATES + 1]


def _same_claims(api: Api, read: ToolSchema, place: str) -> list[FactPath]:
    """The read's parameter, its like in the operations below it, and those that the document words the same."""
    own = next(each for each in arguments_of(read) if each.place == place)
    address, found = f"{_address(read)}/", list[FactPath]()
    for name, tool in api.tools.items():
        for each in arguments_of(tool):
            path = ("tools", name, "parameters", each.place, "is")
            is_below = each.location == own.location == "path" and f"{_address(tool)}/".startswith(address)
            is_alike = (each.names[-1], each.about) == (own.names[-1], own.about) or (own.about == each.about != "")
            if api.facts.get(path) == api.facts["tools", read.name, "parameters", place, "is"]:
                found += [path] * (tool is read or is_below or is_alike)
    return found


def _address(tool: ToolSchema) -> str:
    return re.sub(r"\{[^}]*\}", "{}", tool.operation.partition(" ")[2])


def check_foreign_keys(crawl: Crawl, api: Api) -> None:
    """Follows each foreign key, and looks for the keys of other entities in the fields that have none."""
    keys = {
        f"{entity}.{path}": _values(rows, path)
        for entity, rows in crawl.records.items()
        if (listed := [row for row in rows if "[]" in row.returns.at])
        for path in key_fields(listed[0].facts)
    }
    doubted = {doubt.path: doubt.guess for doubt in api.draft.merged.doubts if doubt not in api.observed.doubts}
    for entity, facts in api.entities.items():
        for field, known in facts.fields.items():
            path = ("entities", split(entity)[1], "fields", field, "is")
            values = _values(crawl.records.get(entity, []), field)
            holders = [name for name, own in keys.items() if len(values) > 1 and values.keys() <= own.keys()]
            holders = [name for name in holders if name != f"{entity}.{field}"]
            # Small numbers are the keys of many things, so only the field's name can point to one.
            called = canonical("".join(split_key(field.rpartition(".")[2])[0]))
            namesakes = [name for name in holders if canonical(split(name)[1]) == called]
            if known.is_ and len(known.is_) == 1 and (crawl.records.get(entity_of(known.is_[0])) or not holders):
                _follow(crawl, api, path, known.is_[0], values, holders)
            elif (
                len(holders := namesakes or holders) == 1
                and not api.is_stated(path)
                and field not in key_fields(facts) + name_fields(facts)
            ):
                local, is_telling = holders[0].removeprefix(f"{api.name}/"), all(map(_TELLING.fullmatch, values))
                reason = f"All {len(values)} values of {path[1]}.{field} that a probe saw are those of {local}."
                is_parent = all(row.parents.get(holders[0]) == row.value(field) for row in crawl.records[entity])
                is_text = is_telling and not any(map(str.isdecimal, values))
                # A list of keys may be only a preview, which a find would then take for all of them.
                is_sure = (is_text and "[]" not in field) or is_parent or doubted.get(path) == [local]
                if local != holders[0] and not known.is_ and is_sure:
                    api.settle(path, [local], len(values), reason)
                elif is_telling or namesakes:
                    api.joins.append(DoubtedFact(path=path, guess=[local], reason=reason, entity=path[1]))
                    api.note(path, "doubted", reason, after=[local], samples=len(values))


def _follow(crawl: Crawl, api: Api, path: FactPath, name: str, values: dict[str, Any], holders: list[str]) -> None:
    target = entity_of(name)
    hits = values.keys() & _values(crawl.records.get(target, []), split(name)[2]).keys()
    if 0 < len(values) < _LEAST_MISSES and hits and not any(map(_TELLING.fullmatch, values)):
        return api.leave(path, "Its values are too few, and would match by chance.")
    rivals = [each.removeprefix(f"{api.name}/") for each in holders if entity_of(each) != target]
    if hits and rivals and not any(map(_TELLING.fullmatch, values)):
        return api.leave(path, f"Its values are small numbers, which are those of {rivals[0]} too.")
    if hits and 2 * len(hits) > len(values):
        return api.confirm(path, len(values))
    tried = [*values.values()][:_LEAST_MISSES]
    read = next((each for each in crawl.single_reads(target) if [*key_places(each).values()] == [[name]]), None)
    replies = [crawl.fetch(read, {name: each}) for each in tried] if read else []
    if replies and all(each.rows for each in replies):
        return api.confirm(path, len(replies))
    is_absent = bool(replies) and all(each.error and each.error.status in (400, 404, 422) for each in replies)
    others = [each.removeprefix(f"{api.name}/") for each in holders if entity_of(each) == target]
    if not hits and others and (is_absent or not read):
        return api.settle(path, others[:1], len(values), f"Its values are those of {others[0]}.")
    if not hits and is_absent and len(replies) == _LEAST_MISSES:
        return api.settle(path, [NO_KEY], len(replies), f"None of {len(replies)} values led to a row of {target}.")
    return api.leave(path, f"{len(hits)} of its {len(values)} values were seen in {target}.")


def _values(rows: list[Record], path: str) -> dict[str, Any]:
    """A field's values by their text, since "101" meets 101."""
    return {str(value): value for row in rows for value in row.values(path) if type(value) in (str, int)}


def check_parents(crawl: Crawl, api: Api) -> None:
    for entity, facts in api.entities.items():
        rows = [row for row in crawl.records.get(entity, ()) if "[]" in row.returns.at and row.is_outermost]
        if rows and not facts.within:
            _check_uniqueness(crawl, api, entity, rows)
            _check_belonging(crawl, api, entity, rows)


def _check_uniqueness(crawl: Crawl, api: Api, entity: str, rows: list[Record]) -> None:
    """Two things that share a key would count as one, and a write could reach the wrong one."""
    facts = api.entities[entity]
    keys = [each for each in facts.key or () if isinstance(each, str)]
    marks = [*keys, *name_fields(facts)]

    def clashes(key: str) -> Iterator[tuple[Record, Record]]:
        first: dict[tuple[str, str], Record] = {}
        for row in rows:
            other = first.setdefault((row.tool, str(row.value(key))), row)
            if row.value(key) is not None and any(row.value(each) != other.value(each) for each in marks):
                yield row, other

    repeated = {key: pairs for key in keys if (pairs := [*clashes(key)])}
    reason = f"Two rows have the same `{next(iter(repeated), '')}`."
    if repeated and (unique := [each for each in facts.key or () if isinstance(each, list) or each not in repeated]):
        api.settle(("entities", short(entity), "key"), unique, len(rows), reason)
        for path, names in api.facts.items():
            if path[0] == "tools" and path[-1] == "is":
                kept = [each for each in names if each not in [f"{short(entity)}.{key}" for key in repeated]]
                if kept not in ([], names):
                    api.settle(path, kept, len(rows), reason)
    # A key that is read with no parent is unique. Its row may still differ by parent, as a member's nickname does.
    elif repeated and all(len(key_places(tool)) > 1 for tool in crawl.single_reads(entity)):
        pairs = repeated[keys[0]]
        apart = [key for key in pairs[0][0].parents if all(a.parents.get(key) != b.parents.get(key) for a, b in pairs)]
        if apart:
            api.add_parent(entity, "within", entity_of(apart[-1]), len(rows), reason)


def _check_belonging(crawl: Crawl, api: Api, entity: str, rows: list[Record]) -> None:
    """Where only one kind of parent lists a thing, the rows that came by other ways show whether each has one."""
    lists = [tool for tool in crawl.reads(api) if whole_list(tool) == entity]
    parents = {(parents_of(tool) or [entity])[-1] for tool in lists}
    if len(parents) != 1 or (parent := parents.pop()) == entity or api.entities[entity].belongs_to:
        return
    witnesses = {row.identity for row in rows if all(entity_of(key) != parent for key in row.parents)}
    link = rows[0].parent_field(parent)
    if len(witnesses) >= _LEAST_WITNESSES and not (link and rows[0].facts.fields[link].nullable):
        unfound = set(witnesses)
        for keys in crawl.parents_for(lists[0]):
            for arguments in crawl.calls(lists[0], keys, paged=True) if unfound else ():
                unfound -= {*crawl.read(lists[0], arguments, keys).ids}
        if not unfound:
            reason = f"Each of the {len(witnesses)} rows that other lists gave is under a {short(parent)}."
            api.add_parent(entity, "belongs_to", parent, len(witnesses), reason)
