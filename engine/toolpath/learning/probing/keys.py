"""Tests which field each single read takes, whether keys are unique, and which parent an entity belongs to."""

import re
from collections.abc import Iterator

from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.crawl import Crawl, SampledRow
from toolpath.learning.probing.tools import Keys, ProbedTool
from toolpath.query.ordering import moment
from toolpath_ingest.graph.maps.facts import entity_of, key_fields, name_fields, short, split
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.model.map import FactPath
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.words import nouns

_MAX_CANDIDATES = 5  # fields that are tried in place of a key that fails
_LEAST_WITNESSES = 3


def check_keys(crawl: Crawl, api: ProbedSource) -> None:
    """Tests the key of each single read, which holds if a listed row's value returns that row."""
    for entity in api.entities:
        listed = [row for row in crawl.records.get(entity, ()) if "[]" in row.returns.at]
        listed = [row for row in listed if row.returns.covers == "all"] or listed
        for tool in crawl.single_reads(entity):
            _check_key(crawl, api, tool, entity, listed)


def _check_key(crawl: Crawl, api: ProbedSource, read: ProbedTool, entity: str, listed: list[SampledRow]) -> None:
    place, (key, *others) = next(each for each in read.required_keys.items() if entity_of(each[1][0]) == entity)
    path, claimed = ("tools", read.name, "parameters", place, "is"), split(key)[2]
    by_list: dict[str, list[SampledRow]] = {}
    for row in listed:
        if _parent_keys(read, row, key) is not None:
            by_list.setdefault(row.tool, []).append(row)
    if others or not by_list:
        return api.untested(path, "No list gave a row to read.")
    # The entity of a list with no schema is a guess from its path, so each such list is tested on its own.
    guessed = [name for name in by_list if says_nothing(api.tools[name].schema.declared_output)]
    declared = [row for name, rows in by_list.items() if name not in guessed for row in rows]
    is_tested = False
    for rows in filter(None, [declared, *(by_list[name] for name in guessed)]):
        fields = [claimed] if is_tested else [claimed, *_candidate_keys(rows, place)]
        field = next((each for each in fields if _reads_back(crawl, read, rows, key, each)), None)
        if field == claimed:
            api.confirm(path, len({rows[0].identity, rows[-1].identity}))
        elif field:
            reason = f"{read.name} returns a row for its `{field}`, and not for its `{claimed}`."
            for fact in _equivalent_parameters(api, read, place):
                api.record(fact, [f"{short(entity)}.{field}"], 2, reason)
            if not any(row.values(each) for row in crawl.records[entity] for each in key_fields(row.facts)):
                api.record(("entities", short(entity), "key"), [field], len(rows), f"No row has `{claimed}`. {reason}")
            return None  # the other lists are tested with the corrected key
        elif rows is not declared and _is_of_another_entity(crawl, read, rows):
            reason = f"Its rows are not those of {short(entity)}: {read.name} does not return them."
            api.record(("tools", rows[0].tool, "returns"), [], len(rows), reason)
        is_tested |= field is not None
    return api.untested(path, "It did not return a listed row for this or any other field.")


def _reads_back(crawl: Crawl, read: ProbedTool, rows: list[SampledRow], key: str, field: str) -> bool:
    """Returns whether the read returns the first and the last row when it is given their `field` as `key`."""
    for row in (rows[0], rows[-1]):
        if row.value(field) is None:
            return False
        found = crawl.fetch(read, (_parent_keys(read, row, key) or {}) | {key: row.value(field)}).rows
        if not found or not _is_same_row(row, found[0], rows):
            return False
    return True


def _parent_keys(read: ProbedTool, row: SampledRow, key: str) -> Keys | None:
    """Returns the row's values for the read's required keys other than `key`, or None if it lacks one."""
    return row.keys_for({place: names for place, names in read.required_keys.items() if key not in names})


def _is_same_row(listed: SampledRow, read: SampledRow, rows: list[SampledRow]) -> bool:
    """Compares their keys, or else their unique fields. A response that shows none of either proves nothing."""
    created = [moment(row.value(listed.facts.created or "created")) for row in (listed, read)]
    if created[0] and created[1] and abs(created[0] - created[1]).total_seconds() > 1:  # small ids repeat across tables
        return False
    for paths in (key_fields(listed.facts), _unique_fields(rows)):
        # A list may embed `user: {id: 3}` where the read has `user: 3`.
        pairs = [(listed.keys_at(path), read.keys_at(path) or read.keys_at(path.removesuffix(".id"))) for path in paths]
        if matches := [first.keys() == second.keys() for first, second in pairs if first and second]:
            return all(matches)
    return False


def _is_of_another_entity(crawl: Crawl, read: ProbedTool, rows: list[SampledRow]) -> bool:
    """Returns whether the read has no such rows, and most of the fields that it declares are not theirs."""
    declared = (at_path(read.schema.declared_output, read.returns.at) or {}).get("properties", {}).keys()
    replies = [crawl.fetch(read, keys) for row in (rows[0], rows[-1]) if (keys := row.keys_for(read.required_keys))]
    is_absent = bool(replies) and all(each.rows or (each.error and each.error.status == 404) for each in replies)
    return is_absent and 2 * len(declared - members_of(rows[0].data).keys()) > len(declared)


def _unique_fields(rows: list[SampledRow]) -> list[str]:
    """Returns the fields that have a different value in each row under the first row's parent."""
    facts, siblings = rows[0].facts, {row.identity: row for row in rows if row.parents == rows[0].parents}.values()
    plain = [path for path, each in facts.fields.items() if each.type in ("string", "integer") and "[]" not in path]
    paths = dict.fromkeys([*key_fields(facts), *sorted(plain, key=lambda path: path not in name_fields(facts))])
    return [path for path in paths if len({row.value(path) for row in siblings} - {None}) == len(siblings)]


def _candidate_keys(rows: list[SampledRow], parameter: str) -> list[str]:
    """Returns the unique fields to try as a key: those named like the parameter first, and prose last."""

    def rank(path: str) -> tuple[bool, bool]:
        return any(" " in str(row.value(path)) for row in rows), set(nouns(path)).isdisjoint(nouns(parameter))

    return sorted(_unique_fields(rows), key=rank)[:_MAX_CANDIDATES]


def _equivalent_parameters(api: ProbedSource, read: ProbedTool, place: str) -> list[FactPath]:
    """Returns the `is` facts to correct together: the read's, those below its URL, and those documented alike."""
    own = next(each for each in read.arguments if each.place == place)
    address, found = f"{_url_template(read)}/", list[FactPath]()
    for name, tool in api.tools.items():
        for each in tool.arguments:
            path = ("tools", name, "parameters", each.place, "is")
            is_below = each.location == own.location == "path" and f"{_url_template(tool)}/".startswith(address)
            is_alike = (each.names[-1], each.about) == (own.names[-1], own.about) or (own.about == each.about != "")
            if api.facts.get(path) == api.facts["tools", read.name, "parameters", place, "is"]:
                found += [path] * (tool is read or is_below or is_alike)
    return found


def _url_template(tool: ProbedTool) -> str:
    return re.sub(r"\{[^}]*\}", "{}", tool.schema.operation.partition(" ")[2])


def check_parents(crawl: Crawl, api: ProbedSource) -> None:
    for entity, facts in api.entities.items():
        rows = [row for row in crawl.records.get(entity, ()) if "[]" in row.returns.at and row.is_outermost]
        if rows and not facts.within:
            _check_uniqueness(crawl, api, entity, rows)
            _check_belonging(crawl, api, entity, rows)


def _check_uniqueness(crawl: Crawl, api: ProbedSource, entity: str, rows: list[SampledRow]) -> None:
    """Corrects a key that two rows share. They would count as one, and a write could reach the wrong one."""
    facts = api.entities[entity]
    keys = [each for each in facts.key or () if isinstance(each, str)]
    marks = [*keys, *name_fields(facts)]

    def clashes(key: str) -> Iterator[tuple[SampledRow, SampledRow]]:
        first: dict[tuple[str, str], SampledRow] = {}
        for row in rows:
            other = first.setdefault((row.tool, str(row.value(key))), row)
            if row.value(key) is not None and any(row.value(each) != other.value(each) for each in marks):
                yield row, other

    repeated = {key: pairs for key in keys if (pairs := [*clashes(key)])}
    reason = f"Two rows have the same `{next(iter(repeated), '')}`."
    if repeated and (unique := [each for each in facts.key or () if isinstance(each, list) or each not in repeated]):
        api.record(("entities", short(entity), "key"), unique, len(rows), reason)
        for path, names in api.facts.items():
            if path[0] == "tools" and path[-1] == "is":
                kept = [each for each in names if each not in [f"{short(entity)}.{key}" for key in repeated]]
                if kept not in ([], names):
                    api.record(path, kept, len(rows), reason)
    # A key that is read with no parent is unique. Its row may still differ by parent, as a member's nickname does.
    elif repeated and all(len(tool.required_keys) > 1 for tool in crawl.single_reads(entity)):
        pairs = repeated[keys[0]]
        apart = [key for key in pairs[0][0].parents if all(a.parents.get(key) != b.parents.get(key) for a, b in pairs)]
        if apart:
            api.add_parent(entity, "within", entity_of(apart[-1]), len(rows), reason)


def _check_belonging(crawl: Crawl, api: ProbedSource, entity: str, rows: list[SampledRow]) -> None:
    """Records `belongs_to` if one parent type lists the entity, and has every row that other lists gave."""
    lists = [tool for tool in crawl.reads(api) if tool.is_full_list and tool.entity == entity]
    parents = {(tool.parents or [entity])[-1] for tool in lists}
    if len(parents) != 1 or (parent := parents.pop()) == entity or api.entities[entity].belongs_to:
        return
    witnesses = {row.identity for row in rows if all(entity_of(key) != parent for key in row.parents)}
    link = rows[0].parent_field(parent)
    if len(witnesses) >= _LEAST_WITNESSES and not (link and rows[0].facts.fields[link].nullable):
        unfound = set(witnesses)
        for keys in crawl.parents_for(lists[0]):
            for arguments in lists[0].calls(keys, paged=True) if unfound else ():
                unfound -= {*crawl.read(lists[0], arguments, keys).ids}
        if not unfound:
            reason = f"Each of the {len(witnesses)} rows that other lists gave is under a {short(parent)}."
            api.add_parent(entity, "belongs_to", parent, len(witnesses), reason)
