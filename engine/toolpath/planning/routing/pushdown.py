"""The third pass: sends a find's predicates to the server where a parameter means them.

Whatever the rows show is tested on them as well, so a server that ignores a filter changes no answer. A filter may
therefore be wider than its predicate, but never narrower.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from toolpath.planning.binding.bound import BoundFind, Comparison, ListArgument, Sort
from toolpath.planning.parameters import as_argument, formatted, is_in_bounds, required_places, schema_of
from toolpath.planning.plan import Origin
from toolpath.planning.routing.expressions import filter_expression
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.signatures import Signature
from toolpath.planning.sources import Column, Constant, Source, UserInput
from toolpath.query.columns import COUNT, TALLY, as_shown, fields_in
from toolpath.query.items import Item
from toolpath.query.ordering import DAY
from toolpath.query.predicates import Condition, Group, Predicate, leaves, mapped
from toolpath.query.references import literal, substitute, whole_reference
from toolpath.weights.planning import BATCH_KEYS
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import Operator, ParameterFacts, Returns
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import at_path, item_schema, main_type

ScanLeaf = Comparison | Condition | ListArgument  # a Condition is a join that has been lowered to columns
ScanPredicate = ScanLeaf | Group[ScanLeaf]

# For each operator, those whose rows include its rows.
_WIDER: dict[Operator, tuple[Operator, ...]] = {
    "eq": ("in", "starts", "contains"),
    "gt": ("gte",),
    "lt": ("lte",),
    "starts": ("contains",),
}


class ScanTarget(NamedTuple):
    """What a find is pushed down to. Rows that lie inside other rows have no `signature`."""

    returns: Returns
    signature: Signature | None
    arguments: dict[str, Source]  # the keys that the route gives
    start: Item  # the further lists that are read with this one
    settings: Collection[str]  # the parameters that have the call's own value, and so are not widened


class Pushed(NamedTuple):
    arguments: dict[str, Source]  # what the server is sent
    item: Item  # what is selected from its rows
    sent: int  # how many predicates the server tests
    residual: tuple[ScanPredicate, ...]  # those that neither the server nor these rows can answer
    lacks_name: bool
    lacks_sort: bool


def push_down(bound: BoundFind, predicates: list[ScanPredicate], target: ScanTarget, wanted: list[str]) -> Pushed:
    scan = _Pushdown(bound.entity, target)
    if not bound.selects_all_fields:
        tested = [path for each in leaves(predicates) if isinstance(each, Comparison) for path in each.fields]
        scan.push_projection([*wanted, *tested, *([bound.sort.field] if bound.sort else [])])
    residual = tuple(each for each in predicates if not scan.push_predicate(each))
    lacks_name = bound.name is not None and not scan.push_name(bound)
    comparisons = [each for each in predicates if isinstance(each, Comparison) and not each.counts]
    scan.push_search(bound.search, comparisons)
    scan.push_expression(bound, comparisons)
    scan.lift_defaults(target.settings)
    lacks_sort = bound.sort is not None and not scan.push_sort(bound, bound.sort)
    return Pushed(scan.arguments, scan.item, scan.sent, residual, lacks_name, lacks_sort)


def kind_filters(returns: Returns) -> tuple[Predicate, ...]:
    """Returns the predicates that pick an entity's rows from a mixed list."""
    kinds = returns.kinds.items()
    return tuple(Condition(key, "in", each) if each[1:] else Condition(key, "eq", each[0]) for key, each in kinds)


def condition(column: str, operator: Operator, value: Any) -> Condition:
    """Returns a predicate on a column. A Column stays its value until its step has a label."""
    if not isinstance(value, Constant):
        return Condition(column, operator, value, refers=isinstance(value, Column | UserInput))
    if reference := whole_reference(value.value):
        return Condition(column, operator, str(reference)[1:-1], refers=True)
    return Condition(column, operator, substitute(value.value, str))


def as_batch(source: Source, signature: Signature, place: str, size: int = BATCH_KEYS) -> Column | None:
    """Returns several rows' keys in batches, if the parameter takes a list."""
    facts, schema = signature.facts(place), schema_of(signature, place)
    if not (isinstance(source, Column) and source.is_several and source.rows.item) or facts.form:
        return None
    if item_schema(schema) is None and facts.joins != ",":
        return None
    item = replace(source.rows.item, batch=min(schema.get("maxItems") or size, size))
    return replace(source, rows=replace(source.rows, item=item))


class _Pushdown:
    """Builds one scan's arguments and selection. Each parameter is used once, by the first step that can."""

    def __init__(self, entity: Entity, target: ScanTarget) -> None:
        returns, signature, arguments, start, _ = target
        self.arguments = dict(arguments)
        self.item = replace(start, conditions=kind_filters(returns))
        self.sent = 0
        self._entity = entity
        self._signature = signature
        self._returns = returns if start == Item() else returns.model_copy(update={"order": None})
        self._required = required_places(signature) if signature else []
        self._parameters = signature.parameters if signature else {}
        if start.walk:  # a filter could hide a branch of the tree
            lifted = {place: each.widest for place, each in self._parameters.items() if each.widest is not None}
            self._parameters = {place: ParameterFacts(widest=value) for place, value in lifted.items()}
        # A list may omit a field that has to be asked for. One with no schema may omit what the single read shows.
        is_undescribed = bool(signature and says_nothing(at_path(signature.tool.output_schema, returns.at)))
        self._selectors = [place for place, each in self._parameters.items() if each.selects and each.value is None]
        self._may_omit_fields = bool(self._selectors) or (is_undescribed and bool(entity.reads))
        for place, value in (returns.given or {}).items():
            self.arguments[place] = Constant(literal(value), "default", f"so that it returns {entity.name}")

    def push_projection(self, paths: list[str]) -> None:
        """Sends the fields that are read, if a parameter such as `fields` selects them."""
        entity, facts = self._entity, self._entity.facts
        usual = [*entity.keys, *fields_in(",".join(entity.name_fields)), *entity.foreign_keys, facts.created]
        further = [each for each in paths if each not in usual and (each in facts.fields or "." in each)]
        shows_usual = any(each.speaks for each in self._parameters.values())  # as OData and SCIM servers do
        if self._selectors and (further or not shows_usual):
            names = [*dict.fromkeys(each.partition(".")[0].removesuffix("[]") for each in (*usual, *further) if each)]
            place, self._may_omit_fields = self._selectors[0], False
            items = item_schema(self._schema(place))
            names = [each for each in names if each in (items or {}).get("enum", names)]
            value = ",".join(names) if items is None else names
            self.arguments[place] = Constant(literal(value), "default", "the fields that are read")

    def push_predicate(self, predicate: ScanPredicate) -> bool:
        """Returns whether the server or the rows answer the predicate."""
        if isinstance(predicate, ListArgument):
            if predicate.place in self._required:
                self._send(predicate.place, predicate.value, "the condition")
            return predicate.place in self._required
        is_shown = all(not isinstance(each, Comparison) or self._column(each) for each in leaves([predicate]))
        is_sent = isinstance(predicate, Comparison) and self._send_comparison(predicate, is_shown)
        if is_shown:
            self._test(on_rows := mapped([predicate], self._on_rows)[0])
            if isinstance(on_rows, Condition) and on_rows.operator in ("eq", "in"):
                self._send_join_keys(on_rows)
        elif is_sent and isinstance(predicate, Comparison):
            column = predicate.fields[0].replace("[]", "")
            self._test(replace(condition(column, predicate.operator, predicate.value), is_on_server=True))
        return is_shown or is_sent

    def push_name(self, bound: BoundFind) -> bool:
        """Sends the name to a search or filter that covers its fields. Returns whether the rows show them."""
        entity, is_email = self._entity, "@" in str(bound.name)[1:]
        fields = [*dict.fromkeys([*entity.name_fields, *entity.id_fields * bound.name_may_be_key])]
        fitting = [each for each in fields if (entity.field(each).format == "email") == is_email] or fields
        for place, facts in self._unused():
            schema = self._schema(place)
            is_filter = [facts.filters] == fitting and facts.op in (None, "eq", "in", "contains", "starts")
            covers_name = {*fitting} <= {*(facts.searches or ())} or (is_filter and "enum" not in schema)
            if covers_name and (place in self._required or is_in_bounds(bound.name, schema)):
                self._send(place, bound.name, "the name", may_retry=True)
                break
        columns = [entity.column(each, self._returns) for each in (fields if is_email else fitting)]
        if not columns or None in columns:
            return False
        self.item = replace(self.item, key=",".join(map(str, columns)), value=bound.name)
        return True

    def push_search(self, text: str | None, comparisons: list[Comparison]) -> None:
        """Sends the find's `search`. If only a search lists the rows, a text that a field must equal serves too."""
        if text is not None and (place := next((place for place, facts in self._unused() if facts.searches), None)):
            self._send(place, text, "the search")
        equalities = [each for each in comparisons if each.operator == "eq" and isinstance(each.value, str)]
        for place, facts in self._unused() if self._returns.covers == "matches" else ():
            if found := next((each for each in equalities if {*each.fields} <= {*(facts.searches or ())}), None):
                self._send(place, found.value, "the condition")

    def push_expression(self, bound: BoundFind, comparisons: list[Comparison]) -> None:
        """Sends the comparisons and the name as an OData or SCIM filter."""
        if bound.name is not None and not bound.name_may_be_key:
            comparisons = [*comparisons, Comparison(tuple(self._entity.name_fields), "eq", bound.name)]
        terms = [
            (each.fields[0], self._entity.field(each.fields[0]), each.operator, each.value)
            for each in comparisons
            if len(each.fields) == 1 and as_shown(self._column(each) or "") == each.fields[0]
        ]
        for place, facts in self._unused():
            if facts.speaks and (expression := filter_expression(facts.speaks, terms)):
                self._send(place, expression, "the conditions", may_retry=True)

    def lift_defaults(self, settings: Collection[str]) -> None:
        for place, facts in self._unused():
            if facts.widest is not None and place not in settings:
                values = facts.widest if isinstance(facts.widest, list) else [facts.widest]
                self._send_each(place, values, "default", "so that no row is missed")

    def push_sort(self, bound: BoundFind, sort: Sort) -> bool:
        """Returns whether the sort is answered. The server's order lets a scan stop early, or stands in for a field."""
        if sort.field == TALLY:
            self.item = replace(self.item, sort=str(sort))
            return any(each.tally for each in leaves(self.item.conditions[-1:]))
        is_field = sort.field in self._entity.facts.fields or "{" in sort.field or sort.counts or "." in sort.field
        column = self._entity.column(sort.field, self._returns) if is_field else None
        orders = [(place, *pair) for place, facts in self._unused() for pair in (facts.sorts or {}).items()]
        sorters = {place: value for place, order, value in orders if self._is_order(order, sort)}
        is_natural = self._is_order(self._returns.order, sort)
        is_sent = bool(sorters) and not is_natural and (isinstance(bound.take, int) or column is None)
        for place, value in sorters.items() if is_sent else ():
            self.arguments[place] = Constant(literal(value), "prompt", "the sort")
        if column:
            column += COUNT * sort.counts
            self._note_scale(column, sort.field)
            is_presorted = (is_natural or is_sent) and not self.item.parts
            self.item = replace(self.item, sort="-" * sort.is_descending + column, is_presorted=is_presorted)
            return True
        if self.item.also or self.item.parts or any(each.is_several for each in self.arguments.values()):
            return False  # several lists, each in an order of its own
        if not is_sent and self._is_order(self._returns.order, sort._replace(is_descending=not sort.is_descending)):
            self.item = replace(self.item, sort="-#")  # the list, reversed
            return True
        return is_natural or is_sent

    def _is_order(self, order: str | None, sort: Sort) -> bool:
        name, is_descending = (order or "").lstrip("-"), (order or "").startswith("-")
        roles = {"created": self._entity.facts.created, "updated": self._entity.facts.updated}
        return sort.field in (name, roles.get(name)) and is_descending == sort.is_descending and not sort.counts

    def _column(self, comparison: Comparison) -> str | None:
        columns = [self._entity.column(each, self._returns) for each in comparison.fields]
        return None if None in columns else ",".join(map(str, columns)) + COUNT * comparison.counts

    def _on_rows(self, leaf: ScanLeaf) -> Predicate:
        assert not isinstance(leaf, ListArgument)
        if isinstance(leaf, Condition):
            return leaf
        column, path = self._column(leaf) or "", leaf.fields[0]
        values = leaf.value if isinstance(leaf.value, tuple) else [leaf.value]
        has_number = any(type(each) in (int, float) for each in values)
        if leaf.operator in ("lt", "lte", "gt", "gte") or has_number or self._entity.field(path).unit in ("s", "ms"):
            self._note_scale(column, path)
        is_undeclared = self._may_omit_fields and path in self._entity.facts.fields
        return replace(condition(column, leaf.operator, leaf.value), is_undeclared=is_undeclared)

    def _test(self, predicate: Predicate) -> None:
        self.item = replace(self.item, conditions=(*self.item.conditions, predicate))

    def _note_scale(self, column: str, path: str) -> None:
        """Records how a column is ordered, unless its JSON type shows that."""
        output = self._signature.tool.output_schema if self._signature else None
        is_text = main_type(at_path(output or {}, join(self._returns.at, path)) or {}) == "string"
        scale = self._entity.scale(path)
        is_evident = scale == ("time" if is_text else "number") or column.endswith(COUNT)
        if scale and not is_evident and (column, scale) not in self.item.scales:
            self.item = replace(self.item, scales=(*self.item.scales, (column, scale)))

    def _send_comparison(self, comparison: Comparison, is_shown: bool) -> bool:
        """Returns whether a filter took the comparison. With `is_shown`, the rows are tested too."""
        path, operator = comparison.fields[0], comparison.operator
        if len(comparison.fields) > 1 or comparison.counts or comparison.value is None:
            return False
        operator = "eq" if operator == "contains" and "[]" in path else operator
        places = [place for place, facts in self._unused() if facts.filters == path]
        places.sort(key=lambda place: (self._parameters[place].op or "eq") != operator)
        sent = (self._send_filter(place, replace(comparison, operator=operator), is_shown) for place in places)
        is_window = operator == "eq" and self._entity.field(path).type == "time"  # it fills both bounds
        return any(list(sent) if is_window else sent)

    def _send_filter(self, place: str, comparison: Comparison, is_shown: bool) -> bool:
        facts, field, schema = self._parameters[place], self._entity.field(comparison.fields[0]), self._schema(place)
        wanted, offered, value = comparison.operator, facts.op or "eq", comparison.value
        is_optional = is_shown and place not in self._required
        if isinstance(value, Column | Constant | UserInput):
            if fits := not value.is_several and wanted == "eq" and offered in ("eq", "in"):
                self._put(place, value)
            return fits
        if wanted == "in":
            return self._send_set(place, comparison, is_optional)
        # A server's `ne` tends to leave out the rows that have no value.
        is_same = (offered == wanted and not (offered == "ne" and is_shown)) or (offered, wanted) == ("in", "eq")
        is_wider, margin = is_shown and offered in _WIDER.get(wanted, ()), 0
        if field.type == "time":
            is_a_bound = offered[:2] in ("lt", "gt") and (offered[:2] == wanted[:2] or (wanted == "eq" and is_shown))
            lacks_unit = main_type(schema) in ("integer", "number") and not field.unit  # seconds, or milliseconds?
            if not is_a_bound or (lacks_unit and is_optional):
                return False
            is_exact = offered == wanted and bool(DAY.fullmatch(str(value))) == (schema.get("format") == "date")
            margin = 0 if is_exact or not is_shown else -1 if offered[0] == "g" else 2  # a whole day, in any time zone
            is_wider = is_shown
        if not (is_same or is_wider) or (value := as_argument(value, schema, field, margin=margin)) is None:
            return False
        is_free_text = isinstance(value, str) and field.type != "time" and not (field.values or facts.is_)
        self._send(place, value, "the condition", may_retry=is_shown and is_free_text and "enum" not in schema)
        return True

    def _send_set(self, place: str, comparison: Comparison, is_optional: bool) -> bool:
        """Sends the values of an `in`: all at once if the filter takes a list, or else one request for each."""
        facts, field, schema = self._parameters[place], self._entity.field(comparison.fields[0]), self._schema(place)
        values = [None if each is None else as_argument(each, schema, field) for each in comparison.value]
        if not values or None in values:
            return False
        if facts.op == "in":
            if "[]" in comparison.fields[0] and len(values) > 1 and (is_optional or self._entity.reads):
                return False  # several labels may mean the rows that have them all
            joined = (facts.joins or ",").join(map(str, values))
            self._send(place, values if main_type(schema) == "array" else joined, "the condition")
            return True
        is_worthwhile = not is_optional or isinstance(facts.widest, list) or len(values) == 1
        if is_sent := facts.op in (None, "eq") and is_worthwhile:
            self._send_each(place, values, "prompt", "the condition")
            self.sent += 1
        return is_sent

    def _send_join_keys(self, predicate: Condition) -> None:
        """Sends a join's keys to a filter that takes a list, so that only the rows that they match are read."""
        if self._signature is None or any(each.is_several for each in self.arguments.values()):
            return
        for place, facts in self._unused():
            if facts.op != "in" or not facts.filters or "[]" in facts.filters:
                continue
            column = self._entity.column(facts.filters, self._returns)
            if column == predicate.key and (keys := as_batch(predicate.value, self._signature, place)):
                self.arguments[place], self.sent = keys, self.sent + 1
                return

    def _send_each(self, place: str, values: list[Any], origin: Origin, why: str) -> None:
        self.arguments[place] = Constant(literal(values[0]), origin, why)
        self.item = replace(self.item, also=(*self.item.also, *((place, each) for each in values[1:])))

    def _send(self, place: str, value: Any, why: str, *, may_retry: bool = False) -> None:
        """With `may_retry`, a scan that matches nothing is repeated without it, since the server may mind case."""
        self._put(place, Constant(literal(value), "prompt", why))
        if may_retry and place not in self._required and self._parameters[place].widest is None:
            self.item = replace(self.item, retry=(*self.item.retry, place))

    def _put(self, place: str, source: Source) -> None:
        assert self._signature is not None
        self.arguments[place] = formatted(source, self._signature, place)
        self.sent += 1

    def _unused(self) -> list[tuple[str, ParameterFacts]]:
        return [(place, facts) for place, facts in self._parameters.items() if place not in self.arguments]

    def _schema(self, place: str) -> Json:
        return schema_of(self._signature, place) if self._signature else {}
