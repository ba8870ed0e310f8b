"""The third pass: what of a find is sent to the server, and what is tested on the rows.

Whatever the rows show is tested on them, so a server that ignores a filter changes no answer.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from toolpath.planning.binding.bound import BoundFind, Comparison, ListArgument, Sort
from toolpath.planning.parameters import accepted, formatted, is_in_bounds, required_places, schema_of
from toolpath.planning.plan import Origin
from toolpath.planning.routing.filters import filter_expression
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.signatures import Signature
from toolpath.planning.sources import Column, Constant, Source, UserInput
from toolpath.query.columns import COUNT, TALLY, fields_in
from toolpath.query.items import Item
from toolpath.query.ordering import DAY
from toolpath.query.predicates import Condition, Group, Predicate, leaves, mapped
from toolpath.query.references import literal, substitute, whole_reference
from toolpath.weights.planning import BATCH_KEYS
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.model.map import Operator, ParameterFacts, Returns
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import at_path, item_schema, main_type

Leaf = Comparison | Condition | ListArgument  # a Condition is a join that routing has put in terms of columns
Test = Leaf | Group[Leaf]

# For each operator, those whose rows include its rows.
_WIDER: dict[Operator, tuple[Operator, ...]] = {
    "eq": ("in", "starts", "contains"),
    "gt": ("gte",),
    "lt": ("lte",),
    "starts": ("contains",),
}


@dataclass(frozen=True)
class Pushed:
    """`late` are the tests that neither the server nor these rows can answer."""

    arguments: dict[str, Source]
    item: Item
    count: int  # how many conditions the server tests
    late: tuple[Test, ...]
    is_name_late: bool
    is_sort_late: bool


class ScanTarget(NamedTuple):
    """What a find is pushed down to. Rows that lie inside other rows have no `signature`."""

    returns: Returns
    signature: Signature | None
    arguments: dict[str, Source]  # the keys that the route gives
    start: Item  # which further lists are read with this one


def push_down(bound: BoundFind, tests: list[Test], target: ScanTarget, wanted: list[str]) -> Pushed:
    scan = _Pushdown(bound.entity, target)
    tested = [path for each in leaves(tests) if isinstance(each, Comparison) for path in each.fields]
    scan.select(
        [*wanted, *tested, *([bound.sort.field] if bound.sort else [])], selects_all_fields=bound.selects_all_fields
    )
    late = tuple(each for each in tests if not scan.test(each))
    is_name_late = bound.name is not None and not scan.name(bound)
    if bound.search is not None:
        scan.send_search(bound.search)
    scan.search_for(tests)
    scan.speak(bound, tests)
    scan.lift_defaults()
    is_sort_late = bound.sort is not None and not scan.sort(bound, bound.sort)
    return Pushed(scan.arguments, scan.item, scan.count, late, is_name_late, is_sort_late)


def kind_filters(returns: Returns) -> tuple[Predicate, ...]:
    """The tests that pick an entity's rows from a mixed list."""
    kinds = returns.kinds.items()
    return tuple(Condition(key, "in", each) if each[1:] else Condition(key, "eq", each[0]) for key, each in kinds)


def condition(column: str, operator: Operator, value: Any) -> Condition:
    """Returns a test on a column. A Column stays its value until its step has a label."""
    if not isinstance(value, Constant):
        return Condition(column, operator, value, refers=isinstance(value, Column | UserInput))
    if reference := whole_reference(value.value):
        return Condition(column, operator, str(reference)[1:-1], refers=True)
    return Condition(column, operator, substitute(value.value, str))


def as_batch(source: Source, signature: Signature, place: str, most: int = BATCH_KEYS) -> Column | None:
    """Several rows' keys as a few lists, if the parameter takes a list."""
    facts, schema = signature.facts(place), schema_of(signature, place)
    if not (isinstance(source, Column) and source.is_several and source.rows.item) or facts.form:
        return None
    if item_schema(schema) is None and facts.joins != ",":
        return None
    item = replace(source.rows.item, batch=min(schema.get("maxItems") or most, most))
    return replace(source, rows=replace(source.rows, item=item))


class _Pushdown:
    def __init__(self, entity: Entity, target: ScanTarget) -> None:
        returns, signature, arguments, start = target
        self.arguments = dict(arguments)
        self.item = replace(start, conditions=kind_filters(returns))
        self.count = 0
        self._entity = entity
        self._returns = returns
        self._signature = signature
        self._parameters = signature.parameters if signature else {}
        if start.walk:  # a filter could hide a branch
            lifted = {place: each.widest for place, each in self._parameters.items() if each.widest is not None}
            self._parameters = {place: ParameterFacts(widest=value) for place, value in lifted.items()}
        if start != Item():
            self._returns = returns.model_copy(update={"order": None})
        # A list may leave out a field that has to be asked for, or with no schema, one that only the single read shows.
        is_undescribed = bool(signature and says_nothing(at_path(signature.tool.output_schema, returns.at)))
        self._selectors = [place for place, each in self._parameters.items() if each.selects and each.value is None]
        self._may_hide = bool(self._selectors) or (is_undescribed and bool(entity.reads))
        self._required = required_places(signature) if signature else []
        for place, value in (returns.given or {}).items():
            self.arguments[place] = Constant(literal(value), "default", f"so that it returns {entity.name}")

    def select(self, paths: list[str], *, selects_all_fields: bool) -> None:
        """Sends the fields that are read, to a server that shows some only when asked and then shows no others."""
        entity, facts = self._entity, self._entity.facts
        usual = [*entity.keys, *fields_in(",".join(entity.name_fields)), *entity.foreign_keys, facts.created]
        further = [each for each in paths if each not in usual and (each in facts.fields or "." in each)]
        shows_usual = any(each.speaks for each in self._parameters.values())  # as OData and SCIM servers do
        if self._selectors and not selects_all_fields and (further or not shows_usual):
            names = [*dict.fromkeys(each.partition(".")[0].removesuffix("[]") for each in (*usual, *further) if each)]
            place, self._may_hide = self._selectors[0], False
            items = item_schema(self._schema(place))
            names = [each for each in names if each in (items or {}).get("enum", names)]
            value = ",".join(names) if items is None else names
            self.arguments[place] = Constant(literal(value), "default", "the fields that are read")

    def test(self, test: Test) -> bool:
        """Returns whether the test is now answered."""
        if isinstance(test, ListArgument):
            if test.place in self._required:
                self._send(test.place, test.value, "the condition")
            return test.place in self._required
        is_shown = all(not isinstance(each, Comparison) or self._column(each) for each in leaves([test]))
        is_sent = isinstance(test, Comparison) and self._send_comparison(test, is_shown=is_shown)
        if is_shown:
            self._keep(predicate := mapped([test], self._condition)[0])
            if isinstance(predicate, Condition) and predicate.operator in ("eq", "in"):
                self._send_keys(predicate)
        elif is_sent and isinstance(test, Comparison):
            column = test.fields[0].replace("[]", "")
            self._keep(replace(condition(column, test.operator, test.value), is_on_server=True))
        return is_shown or is_sent

    def name(self, bound: BoundFind) -> bool:
        fields = [*dict.fromkeys([*self._entity.name_fields, *self._entity.id_fields * bound.is_name_or_key])]
        is_address = "@" in str(bound.name)[1:]
        alike = [each for each in fields if (self._entity.field(each).format == "email") == is_address] or fields
        columns = [self._entity.column(each, self._returns) for each in (fields if is_address else alike)]
        for place, facts in self._open():
            is_filter = [facts.filters] == alike and facts.op in (None, "eq", "in", "contains", "starts")
            is_its_search = set(alike) <= set(facts.searches or ()) or (is_filter and "enum" not in self._schema(place))
            if is_its_search and (place in self._required or is_in_bounds(bound.name, self._schema(place))):
                self._send(place, bound.name, "the name", may_retry=True)
                break
        if not columns or None in columns:
            return False
        self.item = replace(self.item, key=",".join(map(str, columns)), value=bound.name)
        return True

    def send_search(self, text: str) -> None:
        if place := next((place for place, facts in self._open() if facts.searches), None):
            self._send(place, text, "the search")

    def search_for(self, tests: list[Test]) -> None:
        """Sends a text that a field must equal to the search, where only a search lists the rows."""
        texts = [
            each
            for each in tests
            if isinstance(each, Comparison) and each.operator == "eq" and isinstance(each.value, str)
        ]
        for place, facts in self._open() if self._returns.covers == "matches" else ():
            if test := next((each for each in texts if set(each.fields) <= set(facts.searches or ())), None):
                self._send(place, test.value, "the condition")

    def speak(self, bound: BoundFind, tests: list[Test]) -> None:
        comparisons = [each for each in tests if isinstance(each, Comparison) and not each.counts]
        if bound.name is not None and not bound.is_name_or_key:
            comparisons.append(Comparison(tuple(self._entity.name_fields), "eq", bound.name))
        terms = [
            (each.fields[0], self._entity.field(each.fields[0]), each.operator, each.value)
            for each in comparisons
            if len(each.fields) == 1 and self._column(each) == each.fields[0]
        ]
        for place, facts in self._open():
            if facts.speaks and (expression := filter_expression(facts.speaks, terms)):
                self._send(place, expression, "the conditions", may_retry=True)

    def lift_defaults(self) -> None:
        for place, facts in self._open():
            if facts.widest is not None:
                values = facts.widest if isinstance(facts.widest, list) else [facts.widest]
                self._send_each(place, values, "default", "so that no row is missed")

    def sort(self, bound: BoundFind, sort: Sort) -> bool:
        """Returns whether the sort is answered. The server's order lets a scan stop early, or serves alone."""
        if sort.field == TALLY:
            self.item = replace(self.item, sort=str(sort))
            return any(each.tally for each in leaves(self.item.conditions[-1:]))
        is_field = sort.field in self._entity.facts.fields or "{" in sort.field or sort.counts or "." in sort.field
        column = self._entity.column(sort.field, self._returns) if is_field else None
        sorters = {
            place: value
            for place, facts in self._open()
            for order, value in (facts.sorts or {}).items()
            if self._is_order(order, sort.field, sort.is_descending) and not sort.counts
        }
        is_natural = self._is_order(self._returns.order, sort.field, sort.is_descending) and not sort.counts
        is_asked = bool(sorters) and not is_natural and (isinstance(bound.take, int) or column is None)
        for place, value in sorters.items() if is_asked else ():
            self.arguments[place] = Constant(literal(value), "prompt", "the sort")
        if column:
            column += COUNT * sort.counts
            self._scale(column, sort.field)
            is_presorted = (is_natural or is_asked) and not self.item.parts
            self.item = replace(self.item, sort="-" * sort.is_descending + column, is_presorted=is_presorted)
            return True
        if self.item.also or self.item.parts or any(each.is_several for each in self.arguments.values()):
            return False  # several lists, each in an order of its own
        if self._is_order(self._returns.order, sort.field, not sort.is_descending) and not is_asked:
            self.item = replace(self.item, sort="-#")
            return True
        return is_natural or is_asked

    def _is_order(self, order: str | None, field: str, is_descending: bool) -> bool:
        name = (order or "").lstrip("-")
        roles = {"created": self._entity.facts.created, "updated": self._entity.facts.updated}
        return field in (name, roles.get(name)) and (order or "").startswith("-") == is_descending

    def _column(self, test: Comparison) -> str | None:
        columns = [self._entity.column(each, self._returns) for each in test.fields]
        return None if None in columns else ",".join(map(str, columns)) + COUNT * test.counts

    def _condition(self, test: Leaf) -> Condition:
        assert not isinstance(test, ListArgument)
        if isinstance(test, Condition):
            return test
        column = self._column(test) or ""
        if test.operator in ("lt", "lte", "gt", "gte") or self._entity.field(test.fields[0]).unit in ("s", "ms"):
            self._scale(column, test.fields[0])
        is_undeclared = self._may_hide and test.fields[0] in self._entity.facts.fields
        return replace(condition(column, test.operator, test.value), is_undeclared=is_undeclared)

    def _keep(self, predicate: Predicate) -> None:
        self.item = replace(self.item, conditions=(*self.item.conditions, predicate))

    def _scale(self, column: str, path: str) -> None:
        """Notes how a column is ordered, where its values cannot show that by themselves."""
        output = self._signature.tool.output_schema if self._signature else None
        spelled = main_type(at_path(output or {}, join(self._returns.at, path)) or {})
        scale = self._entity.scale(path)
        if scale == ("time" if spelled == "string" else "number"):
            return
        if scale and not column.endswith(COUNT) and (column, scale) not in self.item.scales:
            self.item = replace(self.item, scales=(*self.item.scales, (column, scale)))

    def _send_comparison(self, test: Comparison, *, is_shown: bool) -> bool:
        if len(test.fields) > 1 or test.counts or test.value is None:
            return False
        operator = "eq" if test.operator == "contains" and "[]" in test.fields[0] else test.operator
        filters = [(place, facts) for place, facts in self._open() if facts.filters == test.fields[0]]
        filters.sort(key=lambda pair: (pair[1].op or "eq") != operator)
        sent = (self._filter(place, facts, replace(test, operator=operator), is_shown) for place, facts in filters)
        is_window = operator == "eq" and self._entity.field(test.fields[0]).type == "time"  # it fills both bounds
        return any(list(sent) if is_window else sent)

    def _filter(self, place: str, facts: ParameterFacts, test: Comparison, is_shown: bool) -> bool:
        """Returns whether a condition was sent. A wider filter will serve if the rows can be tested too."""
        own, field, schema = facts.op or "eq", self._entity.field(test.fields[0]), self._schema(place)
        if isinstance(test.value, Column | Constant | UserInput):
            if test.value.is_several or test.operator != "eq" or own not in ("eq", "in"):
                return False
            self._put(place, test.value)
            return True
        is_needless = is_shown and place not in self._required
        if test.operator == "in":
            if "[]" in test.fields[0] and len(test.value) > 1 and (is_needless or self._entity.reads) and own == "in":
                return False  # several labels may mean the rows that have them all
            values = [accepted(each, schema, field) for each in test.value if each is not None]
            return (
                len(values) == len(test.value) and None not in values and self._send_any(place, own, values, is_shown)
            )
        is_wider = is_shown and own in _WIDER.get(test.operator, ())
        margin = 0
        if field.type == "time":
            is_bound = own[:2] == test.operator[:2] or (test.operator == "eq" and is_shown)
            lacks_unit = main_type(schema) in ("integer", "number") and not field.unit  # seconds, or milliseconds?
            if not is_bound or own[:2] not in ("lt", "gt") or (lacks_unit and is_needless):
                return False
            is_exact = own == test.operator and bool(DAY.fullmatch(str(test.value))) == (schema.get("format") == "date")
            margin = 0 if is_exact or not is_shown else -1 if own[0] == "g" else 2  # a day's end, in any zone
            is_wider = is_shown
        # A server's `ne` tends to leave out the rows that have no value.
        is_same = (own == test.operator and not (own == "ne" and is_shown)) or (own, test.operator) == ("in", "eq")
        value = accepted(test.value, schema, field, margin=margin) if is_same or is_wider else None
        if value is not None:
            is_free_text = isinstance(value, str) and field.type != "time" and not (field.values or facts.is_)
            self._send(place, value, "the condition", may_retry=is_shown and is_free_text and "enum" not in schema)
        return value is not None

    def _send_keys(self, join: Condition) -> None:
        """Sends a join's keys to a filter that takes a list, so that only the rows that they mean are read."""
        if self._signature is None or any(each.is_several for each in self.arguments.values()):
            return
        for place, facts in self._open():
            if facts.op != "in" or not facts.filters or "[]" in facts.filters:
                continue
            column = self._entity.column(facts.filters, self._returns)
            if column == join.key and (keys := as_batch(join.value, self._signature, place)):
                self.arguments[place], self.count = keys, self.count + 1
                return

    def _send_any(self, place: str, operator: Operator, values: list[Any], is_shown: bool) -> bool:
        facts = self._parameters[place]
        if operator == "in" and values:
            is_text = main_type(self._schema(place)) != "array"
            self._send(place, (facts.joins or ",").join(map(str, values)) if is_text else values, "the condition")
            return True
        is_needed = not is_shown or place in self._required or isinstance(facts.widest, list) or len(values) == 1
        if operator == "eq" and is_needed and values:
            self._send_each(place, values, "prompt", "the condition")
            self.count += 1
        return operator == "eq" and is_needed and bool(values)

    def _send_each(self, place: str, values: list[Any], origin: Origin, why: str) -> None:
        self.arguments[place] = Constant(literal(values[0]), origin, why)
        self.item = replace(self.item, also=(*self.item.also, *((place, each) for each in values[1:])))

    def _send(self, place: str, value: Any, why: str, *, may_retry: bool = False) -> None:
        self._put(place, Constant(literal(value), "prompt", why))
        if may_retry and place not in self._required and self._parameters[place].widest is None:
            self.item = replace(self.item, retry=(*self.item.retry, place))

    def _put(self, place: str, source: Source) -> None:
        assert self._signature is not None
        self.arguments[place] = formatted(source, self._signature, place)
        self.count += 1

    def _open(self) -> list[tuple[str, ParameterFacts]]:
        return [(place, facts) for place, facts in self._parameters.items() if place not in self.arguments]

    def _schema(self, place: str) -> dict[str, Any]:
        return schema_of(self._signature, place) if self._signature else {}
