"""Binds a find's conditions and its sort to an entity's fields and relations."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from toolpath.planning.binding.bound import (
    ANY_KEY,
    BoundFind,
    ChildCount,
    Comparison,
    ListArgument,
    Projection,
    SemiJoin,
    Sort,
    Test,
    allow_no_match,
)
from toolpath.planning.binding.suggestions import Fix, FixableError, nearest_fields, with_condition
from toolpath.planning.binding.values import RANGES, check_order, spelled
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

Bind = Callable[[Find, str, Sequence[str]], BoundFind]

_EQUALITIES = ("eq", "ne", "in")


class _ForeignKey(NamedTuple):
    """The `path` that holds the `target` field of `other`. With `is_exact`, the condition named that very path."""

    relation: Relation
    path: str
    target: str
    other: Entity
    is_exact: bool

    @property
    def identifiers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.other.name_fields, *self.other.id_fields, self.target)))

    def labels(self, entity: Entity) -> tuple[str, ...]:
        """The other's name fields that stand beside the key in the entity's rows."""
        holder = self.path.removesuffix(self.target)
        names = (holder + each for each in self.other.name_fields) if holder.endswith(".") else ()
        return tuple(each for each in names if each in entity.facts.fields)

    def takes(self, values: Sequence[Any]) -> bool:
        """Whether the values are keys, and not names."""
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
    _bind: Bind
    _is_reference: Callable[[Any], bool]  # to an earlier call's result

    def bound(self) -> tuple[Test, ...]:
        counted = self._counted_for_sort()

        def test(where: Where) -> Test:  # under `any` and `not`, a row may pass although an inner find matches none
            found = self._condition(where)
            return found if where in self._find.where else mapped([found], allow_no_match)[0]

        return (*mapped(self._find.where, test), *([counted] if counted else []))

    def _counted_for_sort(self) -> ChildCount | None:
        """Returns a test that every row passes and that counts its children, if the find sorts by their number."""
        name = (self._find.sort or "").lstrip("+-")
        is_count = name.endswith(".count") and not fields_named(self._entity, name)
        return self._tally(Where(name.removesuffix(".count"), "gte", 0)) if is_count else None

    def sort(self) -> Sort | None:
        if self._find.sort is None:
            return None
        name, is_descending = self._find.sort.lstrip("+-"), self._find.sort.startswith("-")

        def fix(other: str) -> Find:
            return replace(self._find, sort="-" * is_descending + other)

        orders = {(each.returns.order or "").lstrip("-") for each in self._entity.lists}
        if name in orders and not fields_named(self._entity, name):
            return Sort(name, is_descending)  # only the list's own order tells
        if self._counted_for_sort():
            return Sort(TALLY, is_descending)
        if name.endswith(".count") and not fields_named(self._entity, name):
            return Sort(self._list(self.field(name.removesuffix(".count"), fix), fix), is_descending, counts=True)
        is_role = canonical(name) == "name" and self._entity.facts.name and not fields_named(self._entity, name)
        path = self._entity.name_fields[0] if is_role else self.field(name, fix, also=orders)
        if below := leaves_below(self._entity, path):
            raise FixableError(f"`{name}` is an object, and has no order.", self._find, *self._others(name, fix, below))
        check_order(self._entity, self._find, path)
        return Sort(path, is_descending)

    def field(self, name: str, fix: Fix, also: Iterable[str] = (), where: Where | None = None) -> str:
        """The one field or object that a name means."""
        found = fields_named(self._entity, name) or fields_ending_in(self._entity, name)
        if len(found) == 1:
            return found[0]
        nearest, fixes = self._others(name, fix, (), also, where)
        if found:
            message = f"`{name}` could be several fields of {self._entity.name}."
            raise FixableError(message, self._find, sorted(found, key=len), fixes)
        raise FixableError(f"{self._entity.name} has no field `{name}`.", self._find, nearest, fixes)

    def _others(
        self, name: str, fix: Fix, among: Sequence[str], also: Iterable[str] = (), where: Where | None = None
    ) -> tuple[list[str], list[Find]]:
        return nearest_fields(self._entities, self._entity, self._find, name, fix, among, also, where)

    def _condition(self, where: Where) -> Test:
        entity, name = self._entity, where.field

        def fix(other: str) -> Find:
            return with_condition(self._find, where, replace(where, field=other))

        if self._is_reference([*where.value] if isinstance(where.value, tuple) else where.value):
            if where.counts or not whole_reference(where.value):
                raise FixableError(
                    f"`{name}` can be compared with an earlier call's value only as a whole.", self._find
                )
            return Comparison(self._members(self.field(name, fix), where, fix), where.operator, Constant(where.value))
        if where.counts:
            return self._tally(where) or self._size(where, fix)
        own = fields_named(entity, name)
        keyed = [each for each in foreign_keys(entity) if each.has_name(name) or _is_under(each, own)]
        is_plain = len(own) == 1 and own[0] in entity.facts.fields and own[0] not in entity.foreign_keys
        if keyed and not own:
            self._check_no_rival(name, keyed, fix)
        if keyed and not (is_plain and not isinstance(where.value, Find)):
            return self._on_foreign_key(where, keyed, own)
        if not own:
            if canonical(name) == "name" and entity.name_fields:
                return self._comparison(tuple(entity.name_fields), where)
            if test := self._on_relation(where) or self._argument(where):
                return test
        path = self.field(name, fix, [each.name for each in foreign_keys(entity)], where)
        if keyed := [each for each in foreign_keys(entity) if _is_under(each, [path])]:
            return self._on_foreign_key(where, keyed, [path])
        return self._comparison(self._members(path, where, fix), where)

    def _check_no_rival(self, name: str, keyed: list[Relation], fix: Fix) -> None:
        """Raises if another path ends in a relation's name and lies no deeper."""
        paths = [path for each in keyed for path, _ in each.forward]
        others = [each for each in fields_ending_in(self._entity, name) if not _holds(each, paths)]
        if rivals := [path for path in others if path.count(".") <= paths[0].count(".")]:
            found = sorted({*rivals, *paths}, key=len)
            raise FixableError(
                f"`{name}` could be several fields of {self._entity.name}.", self._find, found, map(fix, found)
            )

    def _members(self, path: str, where: Where, fix: Fix) -> tuple[str, ...]:
        """Returns the fields to compare: the path itself, or an object's name and id."""
        below = leaves_below(self._entity, path)
        if not below or where.value is None:
            return (path,)
        if singular(where.field) != where.field:  # `{"port": 80}` is about one of the ports
            self._check_no_count(path, where)
        labels = tuple(each for each in below if each.removeprefix(f"{path}.") in ("name", "id"))
        if labels and where.operator not in RANGES:
            return labels
        message = f"`{where.field}` is an object. Name one of its fields."
        raise FixableError(message, self._find, *self._others(where.field, fix, below, where=where))

    def _check_no_count(self, path: str, where: Where) -> None:
        if path.endswith("[]") and type(where.value) in (int, float):
            message = f"`{where.field}` is a list of things. To test its size, write `count`."
            raise FixableError(
                message, self._find, fixes=[with_condition(self._find, where, replace(where, counts=True))]
            )

    def _comparison(self, fields: tuple[str, ...], where: Where) -> Comparison:
        if where.operator in RANGES:
            check_order(self._entity, self._find, fields[0])
        if isinstance(where.value, Find):
            return Comparison(fields, where.operator, self._picked(where.value, fields[0]))
        if len(fields) > 1 or where.value is None:
            return Comparison(fields, where.operator, where.value)
        spell = partial(spelled, self._entities, self._entity, self._find, where, fields[0])
        if isinstance(where.value, tuple):
            return Comparison(fields, "in", tuple(map(spell, where.value)))
        return Comparison(fields, where.operator, spell(where.value))

    def _picked(self, find: Find, path: str) -> Projection:
        other = self._bind(find, self._entity.source, ())
        inner = replace(self, _entity=other.entity, _find=find)
        if find.get:
            return Projection(other, inner.field(find.get, lambda name: replace(find, get=name)))
        if other.entity is self._entity:
            return Projection(other, path)
        message = (
            f"{self._entity.name}.{path} is no foreign key to {other.entity.name}. Say with `get` what to compare."
        )
        guesses = [*fields_named(other.entity, path.rpartition(".")[2]), *other.entity.keys, *other.entity.name_fields]
        raise FixableError(message, find, fixes=[replace(find, get=name) for name in guesses])

    def _on_foreign_key(self, where: Where, keyed: list[Relation], own: list[str]) -> Test:
        """Returns the test on a foreign key, which compares by its entity's name or key."""
        value = where.value
        if isinstance(value, Find) and not value.get and where.operator in (*_EQUALITIES, "contains"):
            return self._to_find(where, value, keyed)
        exact = [each for each in keyed[0].forward if each[0] in own]
        path, target = (exact or keyed[0].forward)[0]
        key = _ForeignKey(self._whole(keyed[0]), path, target, self._entities[keyed[0].other], is_exact=bool(exact))
        if not exact and "[]." in path:
            self._check_no_count(path.rpartition(".")[0], where)
        values = value if isinstance(value, tuple) else (value,)
        present = tuple(each for each in values if each is not None)
        if present and present != values:
            rest = self._on_foreign_key(replace(where, value=present), keyed, own)
            return Group("any", (Comparison((path,), "eq", None), *mapped([rest], allow_no_match)))
        operator = "eq" if where.operator == "contains" and "[]" in path else where.operator
        if operator in _EQUALITIES and present and not isinstance(value, Find) and len(keyed) == 1:
            return self._equal_to(key, where, operator, values)
        labels = key.labels(self._entity) if not exact and isinstance(value, str) else ()
        is_of_text = operator in ("contains", "starts") and isinstance(value, str) and len(keyed) == 1
        if is_of_text and not labels and key.other.facts.name and not key.takes(values):
            return SemiJoin(key.relation, BoundFind(key.other, (Comparison(key.identifiers, operator, value),), "any"))
        return self._comparison(labels or (path,), where)

    def _to_find(self, where: Where, find: Find, keyed: list[Relation]) -> Test:
        other = self._bind(find, self._entity.source, [each.other for each in keyed])
        if not (same := [each for each in keyed if each.other == other.entity.key]):
            names = [short(each.other) for each in keyed]
            raise FixableError(f"`{where.field}` refers to {names[0]}, and not to {other.entity.name}.", find, names)
        return _negated(SemiJoin(self._whole(same[0]), other), where)

    def _equal_to(self, key: _ForeignKey, where: Where, operator: Operator, values: tuple[Any, ...]) -> Test:
        """Returns the test that a foreign key has these keys or names. A name is looked up unless the row shows it."""
        value, other, labels = where.value, key.other, key.labels(self._entity)
        if key.takes(values):
            if isinstance(value, tuple):
                return Comparison((key.path,), "in", value)
            given = Constant(literal(value), evidence="the condition")
            return _negated(SemiJoin(key.relation, BoundFind(other, given={key.target: given})), where)
        can_look_up = any(each.returns.covers != "one" for each in other.plain_lists)
        if labels and (len(labels) == len(other.name_fields) or not can_look_up):
            return Comparison(tuple(dict.fromkeys((*labels, key.path))), operator, value)
        if not can_look_up and not other.facts.name:
            return Comparison((key.path,), operator, value)
        if isinstance(value, tuple) or where not in self._find.where:
            named = BoundFind(other, (Comparison(key.identifiers, "in", values),), "any")
        else:
            named = BoundFind(other, take="all", name=str(value), is_name_or_key=True)
        return _negated(SemiJoin(key.relation, named), where)

    def _whole(self, key: Relation) -> Relation:
        """A foreign key's relation, with the lists that also serve it."""
        found = relations(self._entity, self._entities[key.other])
        return next((each for each in found if each.forward == key.forward), key)

    def _on_relation(self, where: Where) -> Test | None:
        """A relation that no field of the row stands for, such as the parent under which it is listed."""
        if where.operator in RANGES and self._tally(where):
            self._check_no_count("[]", where)
        if where.operator not in _EQUALITIES or not isinstance(where.value, Find | str | int):
            return None
        if isinstance(where.value, Find):
            other = self._bind(where.value, self._entity.source, self._entity.parents)
        else:
            named = self._entities.named(where.field, self._entity.source)
            if not named or isinstance(where.value, bool):
                return None
            by_key = BoundFind(named[0], given={ANY_KEY: Constant(where.value)})
            by_name = BoundFind(named[0], take="all", name=str(where.value), is_name_or_key=True)
            other = by_key if isinstance(where.value, int) else by_name
        found = relations(self._entity, other.entity)
        relation = next((each for each in found if each.has_name(where.field)), None)
        if relation is None and canonical(where.field) in other.entity.names:
            relation = default_relation(self._entity, other.entity, found)
        is_of_children = relation is not None and (relation.inverse is not None or bool(relation.backward))
        if is_of_children and type(where.value) is int:
            self._check_no_count("[]", where)
        return _negated(SemiJoin(relation, other), where) if relation else None

    def _argument(self, where: Where) -> ListArgument | None:
        places = (
            place
            for each in self._entity.lists
            for place in (*required_filters(each.signature), *each.signature.required)
        )
        place = next((each for each in places if canonical(each) == canonical(where.field)), None)
        is_given = where.operator == "eq" and where in self._find.where and not isinstance(where.value, Find)
        return ListArgument(place, where.value) if place and is_given else None

    def _tally(self, where: Where) -> ChildCount | None:
        """Returns a count of children. Their own list outranks a list inside the row, which may be shortened."""
        children = self._entities.children(self._entity)
        wanted = canonical(where.field)
        keys = [key for key, name in children if wanted == canonical(name or short(key))]
        keys += [each.key for each in self._entities.named(where.field, self._entity.source)]
        own = fields_named(self._entity, where.field)
        is_key_list = any(path.startswith(own[0]) for path in self._entity.foreign_keys) if own else False
        for child in map(self._entities.__getitem__, dict.fromkeys(keys)):
            found = relations(child, self._entity)
            named = (each for each in found if each.listed and each.has_name(where.field))
            relation = next(named, None) or default_relation(child, self._entity, found)
            if relation and (
                relation.listed is not None or (relation.forward and (len(found) == 1 or not is_key_list))
            ):
                return ChildCount(child, relation, where.operator, where.value)
        return None

    def _size(self, where: Where, fix: Fix) -> Comparison:
        children = self._entities.children(self._entity)
        keys = [path for each in foreign_keys(self._entity) if each.has_name(where.field) for path, _ in each.forward]
        if listed := [path for path in keys if "[]" in path and not fields_named(self._entity, where.field)]:
            return Comparison((listed[0],), where.operator, where.value, counts=True)
        if not fields_named(self._entity, where.field):
            self._check_one_relation(where.field)
        path = self.field(where.field, fix, also=[name or short(key) for key, name in children])
        plain = with_condition(self._find, where, replace(where, counts=False))
        return Comparison((self._list(path, lambda _: plain),), where.operator, where.value, counts=True)

    def _check_one_relation(self, name: str) -> None:
        for child in self._entities.named(name, self._entity.source):
            if len(ways := {each.label for each in relations(child, self._entity)}) > 1:
                message = f"{child.name} relates to {self._entity.name} in several ways: {', '.join(sorted(ways))}."
                raise FixableError(f"{message} Count by one of them with SQL, in a query.", self._find)

    def _list(self, path: str, fix: Fix) -> str:
        if "[]" not in path:
            raise FixableError(
                f"{self._entity.name}.{path} is no list, so it has no count.", self._find, fixes=[fix(path)]
            )
        return path


def _is_under(key: Relation, paths: list[str]) -> bool:
    """Whether one of the paths is the foreign key, or the object whose own key it is."""
    return any(path == each or path == f"{each}.{target}" for path, target in key.forward for each in paths)


def _holds(holder: str, paths: list[str]) -> bool:
    return any(path == holder or path.startswith(f"{holder}.") for path in paths)


def _negated(semi_join: SemiJoin, where: Where) -> Test:
    return Group("not", (semi_join,)) if where.operator == "ne" else semi_join
