"""Tests whether each list obeys its filters and sorts."""

from typing import Any

from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.crawl import Crawl, Sample, SampledRow
from toolpath.planning.parameters import as_argument
from toolpath.query.ordering import Incomparable, Scale, ranks
from toolpath.query.predicates import holds
from toolpath_ingest.graph.maps.facts import is_lacking
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model.map import NO_KEY, FieldFacts, Operator

Column = dict[str, list[Any]]  # a field's values, by each row's identity

_MAX_SINGLE_READS = 4  # for a field that a list does not show
_MAX_VALUES = 20
_MAX_ORDERS = 4
# A server may read an operator more widely than the map does. A row that fails even so was not filtered.
_WIDEST: dict[Operator, Operator] = {"gt": "gte", "lt": "lte", "starts": "contains", "in": "eq"}


def check_filters(crawl: Crawl, api: ProbedSource) -> None:
    for samples in crawl.lists(api):
        tool = samples[0].tool
        for argument in tool.arguments:
            facts = tool.parameter(argument.place)
            if facts.filters and argument.place not in tool.required_keys and not facts.form:
                _check_filter(crawl, api, samples, argument, facts.filters, facts.op or "eq")


def _check_filter(
    crawl: Crawl, api: ProbedSource, samples: list[Sample], argument: Argument, field: str, op: Operator
) -> None:
    base, path = samples[0], ("tools", samples[0].tool.name, "parameters", argument.place, "filters")
    facts = base.rows[0].facts.fields.get(field, FieldFacts()) if base.rows else FieldFacts()
    column = _column(crawl, base.rows, field)
    others = [value for each in samples[1:] for row in each.rows for value in row.values(field)]
    seen = [*dict.fromkeys([*(value for values in column.values() for value in values), *others])][:_MAX_VALUES]
    offered = facts.values or ([True, False] if facts.type == "boolean" else [])
    trials = []
    for value in [*seen, *offered]:
        if (sent := as_argument(value, argument.schema, facts)) is not None:
            wanted = sent if facts.type == "time" and isinstance(sent, str) else value
            failing = {key for key, values in column.items() if _fails(values, op, wanted, _scale(facts))}
            trials += [(value in seen, len(failing), sent, value, failing)] * bool(failing)
    if not trials:
        return api.untested(path, "Its rows are too few, or too much alike.")
    *_, sent, value, failing = max(trials, key=lambda each: each[:2])  # the fewer rows pass, the fewer pages
    found = base.vary({argument.place: sent})
    due = {key for key, values in column.items() if op in ("eq", "in") and value in values}
    if not found.pages:
        return api.untested(path, "It refused a value from its own rows.")
    if failing & {*found.ids} and found.ids[: len(base.ids)] == base.ids:
        return api.record(path, NO_KEY, len(column), f"It returns the same rows whatever `{argument.place}` is.")
    if found.error is None and (lost := due - {*found.ids}) and lost & {*base.refetch().ids}:
        return api.record(path, NO_KEY, len(column), f"Given a row's `{field}`, it leaves that row out.")
    if failing & {*found.ids}:
        return api.untested(path, "It returned other rows than expected, and not all.")
    return api.confirm(path, len(column))


def _fails(values: list[Any], op: Operator, wanted: Any, scale: Scale) -> bool:
    is_part = op != "ne" and isinstance(wanted, str) and scale is None and holds(values, "contains", wanted)
    try:
        return bool(values) and not is_part and not holds(values, _WIDEST.get(op, op), wanted, scale)
    except Incomparable:
        return False


def check_sorts(crawl: Crawl, api: ProbedSource) -> None:
    for base, *_ in crawl.lists(api):
        name, returns = base.tool.name, base.tool.returns
        if returns.order and _is_sorted(crawl, base.rows[: base.lengths[0]], returns.order) is False:
            api.change_returns(name, returns.at, len(base.rows), f"Its order is not {returns.order}.", order=None)
        sorters = {place: each.sorts for place, each in base.tool.facts.parameters.items() if each.sorts}
        verdicts, unmoved = {}, set()
        for order in [*dict.fromkeys(order for sorts in sorters.values() for order in sorts)][:_MAX_ORDERS]:
            if len(base.rows) > 1:
                found = base.vary({place: each[order] for place, each in sorters.items() if order in each}, 1)
                verdicts[order] = _is_sorted(crawl, found.rows, order)
                unmoved |= {order} if found.ids == base.ids[: len(found.ids)] and len(found.ids) > 1 else set()
        # Text has many collations, but none in which both directions are the same.
        stuck = {order for order in unmoved if f"-{order}" in unmoved and _varies(crawl, base.rows, order)}
        for place, sorts in sorters.items():
            path = ("tools", name, "parameters", place, "sorts")
            if stuck or False in verdicts.values():
                kept = {order: sorts[order] for order in sorts if verdicts.get(order) and order not in unmoved}
                api.record(path, kept, len(base.rows), f"Its rows are not in the order that `{place}` asks for.")
            elif True in verdicts.values():
                api.confirm(path, len(base.rows))
            else:
                api.untested(path, "Its rows do not show their order.")


def _is_sorted(crawl: Crawl, rows: list[SampledRow], order: str) -> bool | None:
    """Returns None if the rows do not show it. Only numbers and times have an order that every server agrees on."""
    field = order.removeprefix("-")
    if rows and field not in rows[0].facts.fields:
        field = {"created": rows[0].facts.created, "updated": rows[0].facts.updated}.get(field) or field
    values = [each[0] for each in _column(crawl, rows, field).values() if len(each) == 1]
    if len({*values}) < 2:
        return None
    facts = rows[0].facts.fields.get(field, FieldFacts())
    if facts.type != "time" and not all(type(each) in (int, float) for each in values):
        return None
    try:
        ranked = ranks(values, _scale(facts))
    except Incomparable:
        return None
    return ranked == sorted(ranked, reverse=order.startswith("-"))


def _varies(crawl: Crawl, rows: list[SampledRow], field: str) -> bool:
    return len({str(each).lower() for each in _column(crawl, rows, field).values() if each}) > 1


def _column(crawl: Crawl, rows: list[SampledRow], field: str) -> Column:
    """Returns a field's values. If the list lacks the field, the first few rows are read by key."""
    if not rows or not is_lacking(rows[0].returns.lacks, field):
        return {row.identity: row.values(field) for row in rows}
    return {each.identity: each.values(field) for row in rows[:_MAX_SINGLE_READS] for each in crawl.read_by_key(row)}


def _scale(facts: FieldFacts) -> Scale:
    if facts.type == "time":
        return facts.unit if facts.unit in ("s", "ms") else "time"
    return tuple(facts.order) if facts.order else facts.type if facts.type == "version" else None
