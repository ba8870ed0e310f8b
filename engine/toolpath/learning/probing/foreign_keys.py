"""Tests the foreign keys of a map against sampled rows, and finds those that it lacks."""

import re
from typing import Any

from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.crawl import Crawl, SampledRow
from toolpath_ingest.graph.maps.facts import entity_of, key_fields, name_fields, short, split
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.model.map import NO_KEY, DoubtedFact, FactPath
from toolpath_ingest.text.words import canonical

_LEAST_MISSES = 3  # one or two values may be those of deleted rows
_DISTINCTIVE = re.compile(r"(?=.*\d)[\w:-]{3,}")  # neither a word nor a small number, which match by chance


def check_foreign_keys(crawl: Crawl, api: ProbedSource) -> None:
    """Tests each foreign key, and looks for the keys of other entities in the fields that have none."""
    keys = {
        f"{entity}.{path}": _values(rows, path)
        for entity, rows in crawl.records.items()
        if (listed := [row for row in rows if "[]" in row.returns.at])
        for path in key_fields(listed[0].facts)
    }
    for entity, facts in api.entities.items():
        for field, known in facts.fields.items():
            path, rows = ("entities", short(entity), "fields", field, "is"), crawl.records.get(entity, [])
            values = _values(rows, field)
            matches = [name for name, own in keys.items() if len(values) > 1 and values.keys() <= own.keys()]
            matches = [name for name in matches if name != f"{entity}.{field}"]
            if known.is_ and len(known.is_) == 1 and (crawl.records.get(entity_of(known.is_[0])) or not matches):
                _test(crawl, api, path, known.is_[0], values, matches)
            elif matches and not api.is_stated(path) and field not in key_fields(facts) + name_fields(facts):
                _discover(api, path, rows, matches)
            if known.is_:
                api.untested(path, "No list gave the rows that it refers to.")


def _discover(api: ProbedSource, path: FactPath, rows: list[SampledRow], matches: list[str]) -> None:
    """Records a join if one key has all of a field's values. It is only a doubt unless they cannot match by chance."""
    field, values = path[3], _values(rows, path[3])
    # Small numbers are the keys of many entities, so only the field's name can point to one.
    stem = canonical("".join(split_key(field.rpartition(".")[2])[0]))
    namesakes = [name for name in matches if canonical(split(name)[1]) == stem]
    key, *others = namesakes or matches
    if others:
        return
    local, is_distinctive = key.removeprefix(f"{api.name}/"), all(map(_DISTINCTIVE.fullmatch, values))
    reason = f"All {len(values)} values of {path[1]}.{field} that a probe saw are those of {local}."
    # A list of keys may be only a preview, which a find would then take for all of them.
    is_text = is_distinctive and not any(map(str.isdecimal, values)) and "[]" not in field
    is_parent = all(row.parents.get(key) == row.value(field) for row in rows)
    inferred = [doubt for doubt in api.draft.merged.doubts if doubt not in api.observed.doubts]
    is_guessed = any((doubt.path, doubt.guess) == (path, [local]) for doubt in inferred)
    if local != key and not rows[0].facts.fields[field].is_ and (is_text or is_parent or is_guessed):
        api.record(path, [local], len(values), reason)
    elif is_distinctive or namesakes:
        api.joins.append(DoubtedFact(path=path, guess=[local], reason=reason, entity=path[1]))
        api.note(path, "doubted", reason, after=[local], samples=len(values))


def _test(
    crawl: Crawl, api: ProbedSource, path: FactPath, name: str, values: dict[str, Any], matches: list[str]
) -> None:
    """Tests a foreign key to `name`. `matches` are the keys that have all of its values."""
    target = entity_of(name)
    if not values:
        return api.untested(path, "No row had a value for it.")
    hits = values.keys() & _values(crawl.records.get(target, []), split(name)[2]).keys()
    if len(values) < _LEAST_MISSES and hits and not any(map(_DISTINCTIVE.fullmatch, values)):
        return api.untested(path, "Its values are too few, and would match by chance.")
    rivals = [each.removeprefix(f"{api.name}/") for each in matches if entity_of(each) != target]
    if hits and rivals and not any(map(_DISTINCTIVE.fullmatch, values)):
        return api.untested(path, f"Its values are small numbers, which are those of {rivals[0]} too.")
    if hits and 2 * len(hits) > len(values):
        return api.confirm(path, len(values))
    tried = [*values.values()][:_LEAST_MISSES]
    read = next((each for each in crawl.single_reads(target) if [*each.required_keys.values()] == [[name]]), None)
    replies = [crawl.fetch(read, {name: each}) for each in tried] if read else []
    if replies and all(each.rows for each in replies):
        return api.confirm(path, len(replies))
    is_absent = bool(replies) and all(each.error and each.error.status in (400, 404, 422) for each in replies)
    others = [each.removeprefix(f"{api.name}/") for each in matches if entity_of(each) == target]
    if not hits and others and (is_absent or not read):
        return api.record(path, others[:1], len(values), f"Its values are those of {others[0]}.")
    if not hits and is_absent and len(replies) == _LEAST_MISSES:
        return api.record(path, [NO_KEY], len(replies), f"None of {len(replies)} values led to a row of {target}.")
    return api.untested(path, f"{len(hits)} of its {len(values)} values were seen in {target}.")


def _values(rows: list[SampledRow], path: str) -> dict[str, Any]:
    return {text: value for row in rows for text, value in row.keys_at(path).items()}
