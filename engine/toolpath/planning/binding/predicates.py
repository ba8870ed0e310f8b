"""Binds a find's predicates and its sort to an entity's fields and relations."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from toolpath.planning.binding.bound import (
    ANY_KEY,
    BoundFind,
    BoundPredicate,
    ChildCount,
    Comparison,
    ListArgument,
    Projection,
    SemiJoin,
    Sort,
    allow_no_match,
)
from toolpath.planning.binding.suggestions import Fix, nearest_fields, with_predicate
from toolpath.planning.binding.values import RANGES, check_order, checked_value
from toolpath.planning.errors import FixableError, to_settle, to_state
from toolpath.planning.parameters import required_filters
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.fields import fields_ending_in, fields_named, leaves_below
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.relations import Relation, default_relation, foreign_keys, relations
from toolpath.planning.sources import Constant
from toolpath.query.columns import TALLY
from toolpath.query.finds import Find, Where
from toolpath.query.ordering import number
from toolpath.query.predicates import Group, mapped
from toolpath.query.references import literal, whole_reference
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.words import canonical, singular

_EQUALITIES = ("eq", "ne", "in")


class _ForeignKey(NamedTuple):
    """The `path` that holds the `target` field of `other`. With `is_exact`, the predicate named that very path."""

    relation: Relation
    path: str
    target: str
    other: Entity
    is_exact: bool

    @property
    def identifiers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.other.name_fields, *self.other.id_fields, self.target)))

    def embedded_names(self, entity: Entity) -> tuple[str, ...]:
        """Returns the other's name fields that the entity's rows show beside the key, as `owner.name`."""
        holder = self.path.removesuffix(self.target)
        names = (holder + each for each in self.other.name_fields) if holder.endswith(".") else ()
        return tuple(each for each in names if each in entity.facts.fields)

    def are_keys(self, values: Sequence[Any]) -> bool:
        """Returns whether the values are keys, as opposed to names that need a lookup."""
        other = self.other
        if self.is_exact and "." in self.path and self.path.endswith(self.target):  # `owner.login` says which field
            return True
        is_numbered, has_number = other.is_numeric(self.target), any(map(other.is_numeric, other.id_fields))
        if all((type(each) is int and not has_number) or (is_numbered and number(each) is not None) for each in values):
            return True
        return other.name_fields == [self.target] or (self.is_exact and not is_numbered and not other.is_listed)


@dataclass(frozen=True)
class PredicateBinder:
    _entities: Entities
    _entity: Entity
    _find: Find
    _bind: Callable[[Find, str, Sequence[str]], BoundFind]  # for an inner find
    _is_reference: Callable[[Any], bool]  # to an earlier call's result

    def where(self) -> tuple[BoundPredicate, ...]:
        def bind(where: Where) -> BoundPredicate:
            predicate = self._predicate(where)
            # Under `any` and `not`, a row may pass although an inner find matches nothing.
            return predicate if where in self._find.where else mapped([predicate], allow_no_match)[0]

        return (*mapped(self._find.where, bind), *filter(None, [self._count_for_sort()]))

    def sort(self) -> Sort | None:
        if self._find.sort is None:
            return None
        entity, name, is_descending = self._entity, self._find.sort.lstrip("+-"), self._find.sort.startswith("-")

        def fix(other: str) -> Find:
            return replace(self._find, sort="-" * is_descending + other)

        list_orders = {(each.returns.order or "").lstrip("-") for each in entity.lists}
        is_field = bool(fields_named(entity, name))
        if not is_field and name in list_orders:
            return Sort(name, is_descending)  # the rows lack the field, but a list comes in this order
        if self._count_for_sort():
            return Sort(TALLY, is_descending)
        if not is_field and name.endswith(".count"):
            return Sort(self._list(self.field(name.removesuffix(".count"), fix), fix), is_descending, counts=True)
        is_name = not is_field and canonical(name) == "name" and entity.facts.name
        path = entity.name_fields[0] if is_name else self.field(name, fix, also=list_orders)
        if below := leaves_below(entity, path):
            nearest = nearest_fields(self._entities, entity, self._find, name, fix, among=below)
            raise FixableError(f"`{name}` is an object, and has no order.", self._find, *nearest)
        check_order(entity, self._find, path)
        return Sort(path, is_descending)

    def field(self, name: str, fix: Fix, also: Iterable[str] = (), where: Where | None = None) -> str:
        """Returns the one field or object that a name means. `also` has further names to suggest."""
        entity = self._entity
        found = fields_named(entity, name) or fields_ending_in(entity, name)
        if len(found) == 1:
            return found[0]
        nearest, fixes = nearest_fields(self._entities, entity, self._find, name, fix, also=also, where=where)
        if found:
            raise self._ambiguous(name, found, fixes)
        advice = ""
        if name.rpartition(".")[0] in entity.facts.fields:  # the document may not describe that object's members
            advice = to_state("If it has,", entity.source, "entities", entity.name, "fields", name, "type", "TYPE")
        raise FixableError(f"{entity.name} has no field `{name}`. {advice}", self._find, nearest, fixes)

    def _predicate(self, where: Where) -> BoundPredicate:
        """Binds one predicate: to a count, a foreign key, the name, a relation, a list's parameter, or a field."""
        entity, name = self._entity, where.field

        def fix(other: str) -> Find:
            return with_predicate(self._find, where, replace(where, field=other))

        if self._is_reference([*where.value] if isinstance(where.value, tuple) else where.value):
            if where.counts or not whole_reference(where.value):
                raise FixableError(f"`{name}` can be compared only with a whole value of an earlier call.", self._find)
            return Comparison(self._members(self.field(name, fix), where, fix), where.operator, Constant(where.value))
        if where.counts:
            return self._child_count(where) or self._list_size(where, fix)
        own, all_keys = fields_named(entity, name), foreign_keys(entity)
        keys = [each for each in all_keys if each.has_name(name) or _is_at(each, own)]
        is_plain = len(own) == 1 and own[0] in entity.facts.fields and own[0] not in entity.foreign_keys
        if keys and not own:
            self._check_unambiguous(name, keys, fix)
        if keys and (not is_plain or isinstance(where.value, Find)):
            return self._on_foreign_key(where, keys, own)
        if not own and canonical(name) == "name" and entity.name_fields:
            return self._comparison(tuple(entity.name_fields), where)
        if not own and (predicate := self._on_relation(where) or self._list_argument(where)):
            return predicate
        path = self.field(name, fix, [each.name for each in all_keys], where)
        if keys := [each for each in all_keys if _is_at(each, [path])]:
            return self._on_foreign_key(where, keys, [path])
        return self._comparison(self._members(path, where, fix), where)

    def _ambiguous(self, name: str, paths: Iterable[str], fixes: Iterable[Find]) -> FixableError:
        message = f"`{name}` could be several fields of {self._entity.name}."
        return FixableError(message, self._find, sorted(paths, key=len), fixes)

    def _check_unambiguous(self, name: str, keys: list[Relation], fix: Fix) -> None:
        """Raises if a relation's name is also the end of another path that lies no deeper."""
        paths = [path for each in keys for path, _ in each.forward]
        others = [each for each in fields_ending_in(self._entity, name) if not _holds(each, paths)]
        if rivals := [path for path in others if path.count(".") <= paths[0].count(".")]:
            found = sorted({*rivals, *paths}, key=len)
            raise self._ambiguous(name, found, map(fix, found))

    def _members(self, path: str, where: Where, fix: Fix) -> tuple[str, ...]:
        """Returns the fields to compare: the path itself, or an object's name and id."""
        below = leaves_below(self._entity, path)
        if not below or where.value is None:
            return (path,)
        if singular(where.field) != where.field:  # `{"port": 80}` is about one of the ports
            self._check_not_a_count(path, where)
        identifiers = tuple(each for each in below if each.removeprefix(f"{path}.") in ("name", "id"))
        if identifiers and where.operator not in RANGES:
            return identifiers
        nearest = nearest_fields(self._entities, self._entity, self._find, where.field, fix, among=below, where=where)
        raise FixableError(f"`{where.field}` is an object. Name one of its fields.", self._find, *nearest)

    def _check_not_a_count(self, path: str, where: Where) -> None:
        if path.endswith("[]") and type(where.value) in (int, float):
            fixes = [with_predicate(self._find, where, replace(where, counts=True))]
            raise FixableError(f"`{where.field}` is a list. To test its size, write `count`.", self._find, fixes=fixes)

    def _comparison(self, fields: tuple[str, ...], where: Where) -> Comparison:
        if where.operator in RANGES:
            check_order(self._entity, self._find, fields[0])
        if isinstance(where.value, Find):
            return Comparison(fields, where.operator, self._projection(where.value, fields[0], where.operator))
        if len(fields) > 1:
            return Comparison(fields, where.operator, where.value)
        check = partial(checked_value, self._entities, self._entity, self._find, where, fields[0])
        if isinstance(where.value, tuple):
            return Comparison(fields, "in", tuple(map(check, where.value)))
        return Comparison(fields, where.operator, check(where.value))

    def _projection(self, find: Find, path: str, operator: Operator) -> Projection:
        """Binds an inner find whose value is compared with a field that is no known foreign key."""
        entity, other = self._entity, self._bind(find, self._entity.source, ())
        if find.get:
            inner = replace(self, _entity=other.entity, _find=find)
            return Projection(other, inner.field(find.get, lambda name: replace(find, get=name)))
        # `{"parent": FIND}` may mean that row's children or its siblings. A range or an enum can only mean its value.
        if other.entity is entity and (operator in RANGES or path in entity.keys or entity.field(path).values):
            return Projection(other, path)
        doubts = [each for each in entity.doubts if each["path"][1:4] == [entity.name, "fields", path]]
        same, keys = fields_named(other.entity, path.rpartition(".")[2]), other.entity.keys
        guesses = keys if doubts or entity.field(path).format == "key" else [*same, *keys, *other.entity.name_fields]
        message = f"`{path}` is no known foreign key to {other.entity.name}. Say with `get` what to compare."
        fixes = [replace(find, get=name) for name in guesses]
        raise FixableError(" ".join([message, *map(to_settle, doubts)]), find, fixes=fixes)

    def _on_foreign_key(self, where: Where, keys: list[Relation], own: list[str]) -> BoundPredicate:
        """Binds a predicate on a foreign key, which compares with a find, or with its entity's name or key."""
        value = where.value
        if isinstance(value, Find) and not value.get and where.operator in (*_EQUALITIES, "contains"):
            other = self._bind(value, self._entity.source, [each.other for each in keys])
            if same := [each for each in keys if each.other == other.entity.key]:
                return _join(self._with_lists(same[0]), other, where)
            kinds = [short(each.other) for each in keys]
            raise FixableError(f"`{where.field}` refers to {kinds[0]}, and not to {other.entity.name}.", value, kinds)
        exact = [each for each in keys[0].forward if each[0] in own]
        path, target = (exact or keys[0].forward)[0]
        key = _ForeignKey(self._with_lists(keys[0]), path, target, self._entities[keys[0].other], bool(exact))
        if not exact and "[]." in path:
            self._check_not_a_count(path.rpartition(".")[0], where)
        values = where.values
        present = tuple(each for each in values if each is not None)
        if present and present != values:
            rest = self._on_foreign_key(replace(where, value=present), keys, own)
            return Group("any", (Comparison((path,), "eq", None), *mapped([rest], allow_no_match)))
        is_text_equality = where.operator in _EQUALITIES and all(isinstance(each, str) for each in values)
        if keys[1:] and not exact and self._entity.field(path).type_in and is_text_equality:
            equal = replace(where, operator="eq") if where.operator == "ne" else where
            options = mapped([self._on_foreign_key(equal, [each], own) for each in keys], allow_no_match)
            return Group("not", (Group("any", options),)) if where.operator == "ne" else Group("any", options)
        operator = "eq" if where.operator == "contains" and "[]" in path else where.operator
        if operator in _EQUALITIES and present and not isinstance(value, Find) and len(keys) == 1:
            return self._refers_to(key, where, operator, values)
        names = key.embedded_names(self._entity) if not exact and isinstance(value, str) else ()
        is_text_test = operator in ("contains", "starts") and isinstance(value, str) and len(keys) == 1
        if is_text_test and not names and key.other.facts.name and not key.are_keys(values):
            return SemiJoin(key.relation, BoundFind(key.other, (Comparison(key.identifiers, operator, value),), "any"))
        return self._comparison(names or (path,), where)

    def _refers_to(self, key: _ForeignKey, where: Where, operator: Operator, values: tuple[Any, ...]) -> BoundPredicate:
        """Binds an equality on a foreign key. A name is looked up, unless the row shows it."""
        value, other, names = where.value, key.other, key.embedded_names(self._entity)
        if key.are_keys(values):
            if isinstance(value, tuple):
                return Comparison((key.path,), "in", value)
            known = Constant(literal(value), evidence="the condition")
            return _join(key.relation, BoundFind(other, keys={key.target: known}), where)
        can_look_up = any(each.returns.covers != "one" for each in other.plain_lists)
        if names and (len(names) == len(other.name_fields) or not can_look_up):
            return Comparison(tuple(dict.fromkeys((*names, key.path))), operator, value)
        if not can_look_up and not other.facts.name:
            return Comparison((key.path,), operator, value)
        if isinstance(value, tuple) or where not in self._find.where:
            return _join(key.relation, BoundFind(other, (Comparison(key.identifiers, "in", values),), "any"), where)
        return _join(key.relation, BoundFind(other, take="all", name=str(value), name_may_be_key=True), where)

    def _with_lists(self, key: Relation) -> Relation:
        """Returns a foreign key's relation, with the lists that also serve it."""
        found = relations(self._entity, self._entities[key.other])
        return next((each for each in found if each.forward == key.forward), key)

    def _on_relation(self, where: Where) -> BoundPredicate | None:
        """Binds a predicate on a relation that no field holds, such as the parent under which the row is listed."""
        value = where.value
        if where.operator in RANGES and self._child_count(where):
            self._check_not_a_count("[]", where)
        if where.operator not in _EQUALITIES or not isinstance(value, Find | str | int) or isinstance(value, bool):
            return None
        if isinstance(value, Find):
            other = self._bind(value, self._entity.source, self._entity.parents)
        elif not (named := self._entities.named(where.field, self._entity.source)):
            return None
        elif isinstance(value, int):
            other = BoundFind(named[0], keys={ANY_KEY: Constant(value)})
        else:
            other = BoundFind(named[0], take="all", name=value, name_may_be_key=True)
        found = relations(self._entity, other.entity)
        relation = next((each for each in found if each.has_name(where.field)), None)
        if relation is None and canonical(where.field) in other.entity.names:
            relation = default_relation(self._entity, other.entity, found)
        if relation and (relation.inverse_list is not None or relation.backward):  # `{"comments": 3}`
            self._check_not_a_count("[]", where)
        return _join(relation, other, where) if relation else None

    def _list_argument(self, where: Where) -> ListArgument | None:
        signatures = (each.signature for each in self._entity.lists)
        places = (place for each in signatures for place in (*required_filters(each), *each.required))
        place = next((each for each in places if canonical(each) == canonical(where.field)), None)
        is_plain = where.operator == "eq" and where in self._find.where and not isinstance(where.value, Find)
        return ListArgument(place, where.value) if place and is_plain else None

    def _count_for_sort(self) -> ChildCount | None:
        """Returns a count of children that every row passes, if the find sorts by that count."""
        name = (self._find.sort or "").lstrip("+-")
        is_count = name.endswith(".count") and not fields_named(self._entity, name)
        return self._child_count(Where(name.removesuffix(".count"), "gte", 0)) if is_count else None

    def _child_count(self, where: Where) -> ChildCount | None:
        """Binds a count of children. Their own list outranks a list inside the row, which may be shortened."""
        entity, wanted = self._entity, canonical(where.field)
        keys = [key for key, name in self._entities.children(entity) if wanted == canonical(name or short(key))]
        keys += [each.key for each in self._entities.named(where.field, entity.source)]
        own = fields_named(entity, where.field)
        is_key_list = bool(own) and any(path.startswith(own[0]) for path in entity.foreign_keys)
        for child in (self._entities[key] for key in dict.fromkeys(keys)):
            found = relations(child, entity)
            named = (each for each in found if each.list_name and each.has_name(where.field))
            if relation := next(named, None) or default_relation(child, entity, found):
                is_by_key = relation.forward and (len(found) == 1 or not is_key_list)
                if relation.list_name is not None or is_by_key:
                    return ChildCount(child, relation, where.operator, where.value)
        return None

    def _list_size(self, where: Where, fix: Fix) -> Comparison:
        """Binds a count of the members of a list inside the row."""
        entity, name = self._entity, where.field
        if not fields_named(entity, name):
            keys = (path for each in foreign_keys(entity) if each.has_name(name) for path, _ in each.forward)
            if path := next((each for each in keys if "[]" in each), None):
                return Comparison((path,), where.operator, where.value, counts=True)
            for child in self._entities.named(name, entity.source):
                if len(ways := {each.label for each in relations(child, entity)}) > 1:
                    message = f"{child.name} relates to {entity.name} in several ways: {', '.join(sorted(ways))}."
                    raise FixableError(f"{message} Count by one of them with SQL, in a query.", self._find)
        path = self.field(name, fix, also=[each or short(key) for key, each in self._entities.children(entity)])
        uncounted = with_predicate(self._find, where, replace(where, counts=False))
        return Comparison((self._list(path, lambda _: uncounted),), where.operator, where.value, counts=True)

    def _list(self, path: str, fix: Fix) -> str:
        if "[]" not in path:
            message = f"{self._entity.name}.{path} is no list, so it has no count."
            raise FixableError(message, self._find, fixes=[] if leaves_below(self._entity, path) else [fix(path)])
        return path


def _is_at(key: Relation, paths: list[str]) -> bool:
    """Returns whether one of the paths is the foreign key, or the embedded object whose key it is."""
    return any(path in (each, f"{each}.{target}") for path, target in key.forward for each in paths)


def _holds(holder: str, paths: list[str]) -> bool:
    return any(path == holder or path.startswith(f"{holder}.") for path in paths)


def _join(relation: Relation, other: BoundFind, where: Where) -> BoundPredicate:
    """Returns a semi-join, or an anti-join for `ne`."""
    return Group("not", (SemiJoin(relation, other),)) if where.operator == "ne" else SemiJoin(relation, other)
