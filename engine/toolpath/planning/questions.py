"""Plans a question: finds that stand alone, and the SQL over them. Only the fields that it names cost a request."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from toolpath.planning.binding.binder import Binder
from toolpath.planning.cards import card
from toolpath.planning.errors import FixableError
from toolpath.planning.known import KnownValues
from toolpath.planning.resolver import suggestion
from toolpath.planning.routing.route import Route
from toolpath.planning.routing.router import Router
from toolpath.planning.routing.scope import CallScope
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.signatures import Key
from toolpath.planning.sources import Column, Constant, Invocation, Source, UserInput
from toolpath.planning.steps import Steps
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.columns import usual_key
from toolpath.query.finds import MAX_PARTS, Find, read_find
from toolpath.query.predicates import Condition, Predicate
from toolpath.query.questions import ROW, Fetch, Question, column_name
from toolpath.query.sql import Table, columns_read
from toolpath.session import Session
from toolpath_cypher.errors import FindError, InputError
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.text.words import canonical

Finds = dict[str, Find]

_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)
_COUNT = re.compile(r"\s*select\s+(count\(\*\))(?:\s+(?:as\s+)?(\w+))?\s+from\s+(\w+)\s*(?:;\s*)?", re.IGNORECASE)


def plan_question(
    session: Session,
    written: Any,
    sql: str | None,
    kept: Mapping[str, Any] | None = None,
    known: KnownValues | None = None,
) -> Question:
    """Returns the plan for a find, or for SQL over tables that are finds or rows, as in `kept`. Raises FindError."""
    is_lone = not isinstance(written, Mapping) or isinstance(written.get("find"), str)
    tables = {_table_name(read_find(written)): written} if is_lone else dict(written)
    if not (tables or kept) or len(tables) > MAX_PARTS or (sql is None and len(tables) != 1):
        raise InputError(f"A question is one find, or SQL with up to {MAX_PARTS} finds, as in {{table: find}}.")
    if bad := [name for name in tables if not _NAME.fullmatch(str(name))]:
        raise InputError(f"A table's name has only letters, digits and underscores, unlike {str(bad[0])[:100]!r}.")
    tables.update(kept or {})
    given = {name: Table.of(rows) for name, rows in tables.items() if isinstance(rows, list) and sql is not None}
    finds = {name: read_find(each, take="all") for name, each in tables.items() if name not in given}
    planner = _QuestionPlanner(Binder(Entities(session)), CallScope(known or KnownValues(), may_ask=False))
    try:
        return planner.question(finds, given, sql)
    except FixableError as error:
        mended = suggestion(error, finds, planner.routes, _with_find) or {}
        offer = {name: each.written(take="all") for name, each in mended.items()}
        suggested = (next(iter(offer.values())) if is_lone else offer) if offer else None
        raise FindError(f"{error}{planner.card_for(error.find)}", error.nearest, suggested) from None


class _QuestionPlanner:
    def __init__(self, binder: Binder, scope: CallScope) -> None:
        self._binder, self._entities, self._scope = binder, binder.entities, scope

    def question(self, finds: Finds, given: dict[str, Table], sql: str | None) -> Question:
        routes = self.routes(finds)
        whole = {name: self._fetch(route, finds[name]) for name, route in routes.items()}
        count = _COUNT.fullmatch(sql or "")
        count = count if count and list(finds) == [count[3]] and _is_all_on_server(routes[count[3]]) else None
        if sql is not None and not count and not any(each.is_open for each in whole.values()):
            offered = {name: {**each.table([]).values, **{k: [] for k in each.lacks}} for name, each in whole.items()}
            read = columns_read(sql, given | {name: Table(columns) for name, columns in offered.items()})
            for name, fetch in whole.items():
                wanted = {key for at, key in self._keys(routes[name]).items() if (name, at) in read}
                if _selects(routes[name]) or any((name, column) in read for column in fetch.lacks):
                    routes[name] = self._route(finds[name], wanted, selects_all_fields=False)
                    whole[name] = self._fetch(routes[name], finds[name])
        steps = Steps(())
        records = {name: self._records(each, whole[name], steps, counts=bool(count)) for name, each in routes.items()}
        calls = [*steps.steps, Call(name=RESULT_CALL, arguments=records)] if records else []
        return Question(calls, whole, given, sql, count and (count[2] or count[1]))

    def routes(self, finds: Finds) -> dict[str, Route]:
        return {name: self._route(find, set()) for name, find in finds.items()}

    def card_for(self, find: Find | None) -> str:
        source, _, name = find.kind.rpartition("/") if find else ("", "", "")
        found = self._entities.named(name, source) if name else []
        return f" The card: {card(self._entities, found[0])}." if len(found) == 1 else ""

    def _route(self, find: Find, wanted: set[Key], *, selects_all_fields: bool = True) -> Route:
        bound = self._binder.bind(find, self._source_of_me(find) if find.kind.lower() == "me" else "")
        wanted |= {Key(bound.entity.key, path)} if (path := self._got(bound.entity, find)) else set()
        take = "one" if bound.is_me else "any" if bound.take == "all" else bound.take
        bound = replace(bound, take=take, selects_all_fields=selects_all_fields and not path)
        return Router(self._entities, self._scope).to(bound, wanted, needs_row=True)

    def _source_of_me(self, find: Find) -> str:
        sources = sorted({key.partition("/")[0] for key in self._entities.all_keys("")})
        known = [each for each in sources if self._entities.me(each).me] or sources
        if len(known) != 1:
            raise FixableError("Say whose signed-in user is meant.", find, [f"{each}/me" for each in known])
        return known[0]

    def _got(self, entity: Entity, find: Find) -> str | None:
        return find.get and self._binder.predicates(entity, find).field(find.get, lambda name: replace(find, get=name))

    def _keys(self, route: Route) -> dict[str, Key]:
        """Returns each column that the table can have: the entity's fields, and the keys of its parents."""
        entity = route.entity
        above = parent_keys(self._entities, entity, lambda key: bool(route.source(key)))
        own = {column_name(path): Key(entity.key, path) for path in entity.facts.fields}
        taken = {name.lower() for name in own}
        return own | {name: key for name, key in above.items() if name.lower() not in taken}

    def _fetch(self, route: Route, find: Find) -> Fetch:
        entity, keys, got = route.entity, self._keys(route), self._got(route.entity, find)
        keys |= {column_name(got): Key(entity.key, got)} if got else {}
        columns, parents, lacks = {}, [], []
        for name, key in keys.items():
            if (column := route.column(key)) and not column.startswith("^"):
                columns[key.field if key.entity == entity.key else name] = column
            elif route.source(key):
                parents.append(name)
            else:
                lacks.append(name)
        is_open = set(entity.facts.fields) <= {*entity.keys, *entity.foreign_keys}
        return Fetch(entity.key, columns, parents, entity.facts.fields, lacks, _narrowing(route), is_open, got)

    def _records(self, route: Route, fetch: Fetch, steps: Steps, *, counts: bool) -> Any:
        """Returns the references that gather a table's rows, each with its parents' keys."""

        def written(source: Source | None) -> Any:
            assert source is not None
            if isinstance(source, UserInput):
                raise FixableError(source.reason, None)
            return source.value if isinstance(source, Constant) else str(steps.reference(source))

        rows, keys = route.rows, self._keys(route)
        assert rows is not None
        if counts and rows.item:
            return written(Column(replace(rows, item=replace(rows.item, is_counted=True)), "@"))
        if not fetch.parents:
            return written(Column(rows, "@")) if rows.is_several else [written(Column(rows, "@"))]
        return [{ROW: written(Column(rows, "@")), **{at: written(route.source(keys[at])) for at in fetch.parents}}]


def _selects(route: Route) -> bool:
    """Returns whether its lookup takes a list of the fields to return."""
    return route.rows is not None and any(each.selects for each in route.rows.invocation.signature.parameters.values())


def _table_name(find: Find) -> str:
    return re.sub(r"\W|^(?=\d)", "_", find.kind.rpartition("/")[2], flags=re.ASCII)[:64]


def parent_keys(entities: Entities, entity: Entity, is_known: Callable[[Key], bool]) -> dict[str, Key]:
    """Returns the keys of its ancestors, and the known keys that its lists take, by column, as in `project_id`."""
    keys = [Key(at, path) for at in entities.ancestors(entity.key) for path in usual_key(entities[at].facts)]
    plain = [each.signature for each in entity.plain_lists]
    listed = [key for each in plain for place in each.required for key in each.keys[place] if key.entity != entity.key]
    columns = {}
    for key in (*keys, *filter(is_known, listed)):
        parent, path = short(key.entity), re.sub(r"\W+", "_", key.field)
        columns[path if canonical(path).startswith(canonical(parent)) else f"{parent}_{path}"] = key
    return columns


def _with_find(finds: Finds, old: Find, new: Find) -> Finds:
    return {name: find.changed(lambda each: new if each == old else each) for name, find in finds.items()}


def _is_all_on_server(route: Route) -> bool:
    """Returns whether a list's total is the count: each predicate is an equality that a parameter means exactly."""
    lookup, item, at = (route.rows.origin, route.rows.item, route.rows.at) if route.rows else (None, None, "")
    if not (isinstance(lookup, Invocation) and item and item.take == "any" and at.count("[]") == 1 and at[-1] == "]"):
        return False
    paging = lookup.signature.tool.metadata.facts.paging
    if paging is None or paging.by in (None, "none") or paging.total is None:  # a `total` may be a sum of money
        return False
    sent = {
        (route.column(Key(route.entity.key, facts.filters)) or facts.filters, repr(source.value))
        for place, source in lookup.arguments.items()
        if isinstance(source, Constant)
        and (facts := lookup.signature.facts(".".join(map(str, place)))).filters
        and facts.op in (None, "eq")
    }

    def is_sent(test: Predicate) -> bool:
        return isinstance(test, Condition) and test.operator == "eq" and (test.key, repr(test.value)) in sent

    # Each row has one parent, so the lists at several parents' addresses share none.
    places = {f"^{'.'.join(map(str, place))}" for place, source in lookup.arguments.items() if source.is_several}
    parents = {at for key, at in route.parent_columns.items() if key.entity in route.entity.parents[:1]}
    addresses = {at for key, at in route.parent_columns.items() if lookup.signature.location(at[1:]) == "path"}
    is_apart = not places or (places <= addresses and bool(places & parents))
    is_plain = is_apart and not (item.key or item.skip or item.retry or item.also or item.walk or item.parts)
    return is_plain and all(map(is_sent, item.conditions))


def _narrowing(route: Route) -> str:
    """Returns advice on the predicates that the route's lookups could push down."""
    lookups, advice = [route.rows.invocation] if route.rows else [], []
    for lookup in lookups:
        sources = {".".join(map(str, place)): source for place, source in lookup.arguments.items()}
        several = [each for each in sources.values() if isinstance(each, Column) and each.is_several]
        lookups += [each.rows.invocation for each in several if each.rows.invocation not in lookups]
        if not any(each.entity == route.entity.name for each in lookup.signature.tool.metadata.facts.returns or ()):
            continue
        parents = {each.field.partition(".")[0] for each in several if each.field} - {route.entity.name}
        advice += [f"`of` one {each}" for each in sorted(parents)]
        for place, facts in lookup.signature.parameters.items():
            if facts.filters and getattr(sources.get(place), "origin", "default") == "default":
                advice.append(f"`where` {facts.filters} {facts.op or 'eq'}")
    return f"Narrow {route.entity.name} with {' or '.join(dict.fromkeys(advice))}." if advice else ""
