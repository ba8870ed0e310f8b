"""Goals in plain English, drawn from a company's rows. Nothing here knows a gateway."""

import re
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from benchmarks.judge.model import Entity, Operation, Row, Service, World
from benchmarks.judge.server import Touch
from benchmarks.judge.style import iso, plural

KINDS = ("lookup", "count", "sum", "rank", "join", "write", "bulk write", "refusal")
DONE, REFUSED = "done", "refused"
_TRIES = 500


@dataclass
class Goal:
    """`answer` has every value that a right answer names, and `writes` all that the server must see."""

    text: str
    answer: list[str]
    writes: list[Touch] = field(default_factory=list)


class Unfit(Exception):
    """These rows make no goal with one right answer that cannot be guessed."""


def draw_goal(world: World, kind: str, number: int) -> Goal:
    rng = Random(f"goal {world.seed} {kind} {number}")
    forms = FORMS[kind]
    for attempt in range(_TRIES):
        try:  # each form gets its turn, and is given up only if this company cannot pose it
            return forms[(world.seed + number + attempt // 50) % len(forms)](_Draw(rng, world))
        except Unfit:
            continue
    raise ValueError(f"Company {world.seed} has no {kind} goal. Choose another seed.")


def _need(condition: object) -> None:
    if not condition:
        raise Unfit


def _word(entity: Entity, role: str) -> str:
    """A field as a person says it."""
    _need(role in entity.fields)
    label = entity.fields[role].label.rpartition(".")[2]
    return re.sub(r" (id|ref)$", "", re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", label).lower())


class _Draw:
    def __init__(self, rng: Random, world: World) -> None:
        self.rng = rng
        self.service: Service = rng.choice(world.services)
        self.person, self.root, self.child = self.service.entities[:3]
        self.where = f"In the {self.service.name} service"
        self.children = plural(self.child.noun)
        self.amount = _word(self.child, "amount")

    def named(self, entity: Entity, among: list[Row] | None = None) -> tuple[Row, str]:
        """A row whose name no other of them has, in any case."""
        rows = entity.rows if among is None else among
        names = Counter(row.values["name"].casefold() for row in rows)
        _need(alone := [row for row in rows if names[row.values["name"].casefold()] == 1])
        row = self.rng.choice(alone)
        return row, f'the {entity.noun} "{row.values["name"]}"'

    def family(self) -> tuple[list[Row], str]:
        """The children of one root."""
        root, name = self.named(self.root)
        _need(len(rows := [row for row in self.child.rows if row.parent is root]) > 2)
        return rows, name

    def one_child(self) -> tuple[Row, str]:
        rows, root = self.family()
        row, name = self.named(self.child, rows)
        return row, f"{name} of {root}"

    def narrowed(self, rows: list[Row], *roles: str) -> tuple[list[Row], str]:
        """Some of these children, and the clause that says which."""
        role, sample = self.rng.choice(roles), self.rng.choice(rows).values
        word, value = _word(self.child, role), sample[role]
        if role == "amount":
            bound = round(value, -2)
            kept, clause = [row for row in rows if row.values[role] > bound], f"whose {word} is over {bound}"
        elif role == "created":
            start = value - value % 86400
            kept = [row for row in rows if row.values[role] >= start]
            clause = f"created on or after {iso(start)[:10]} (UTC)"
        elif role == "flag":
            kept, clause = [row for row in rows if row.values[role]], f"that are {word}"
        elif role == "tags":
            _need(value)
            kept, clause = [row for row in rows if value[0] in row.values[role]], f'with "{value[0]}" in their {word}'
        elif role == "owner":
            person, name = self.named(self.person)
            kept = [row for row in rows if str(row.values[role]) == str(person.values["key"])]
            clause = f"whose {word} is {name}"
        else:
            kept, clause = [row for row in rows if row.values[role] == value], f"whose {word} is {value}"
        _need(1 < len(kept) < len(rows))
        return kept, clause

    def linked(self) -> tuple[list[Row], str]:
        """The roots that refer to some rows of another service."""
        _need(foreign := self.root.fields.get("foreign"))
        other = foreign.target
        if self.rng.random() < 0.5:
            row, name = self.named(other)
            targets = [row]
        else:
            state = self.rng.choice(other.rows).values["state"]
            targets = [row for row in other.rows if row.values["state"] == state]
            name = f"a {other.noun} whose {_word(other, 'state')} is {state}"
        roots = [row for row in self.root.rows if other.row_with(row.values["foreign"]) in targets]
        _need(0 < len(roots) < len(self.root.rows))
        return roots, f"{plural(self.root.noun)} that refer to {name} in the {other.source} service"

    def write(self, entity: Entity) -> tuple[Operation, str]:
        """A write that takes only a row's keys, and its verb."""
        writes = [each for each in self.service.operations if each.kind == "write" and each.entity is entity]
        write = self.rng.choice([each for each in writes if each.parameters and each.having("key") == each.parameters])
        return write, write.summary.split()[0].lower()

    def written(self, rows: list[Row], which: str) -> Goal:
        write, verb = self.write(rows[0].entity)
        return Goal(f"{self.where}, {verb} {which}.", [DONE], [Touch(write.name, row.identity) for row in rows])


def _single_best(scores: dict[Row, int]) -> Row:
    first, second = sorted(scores, key=scores.get, reverse=True)[:2]
    _need(scores[first] > scores[second])
    return first


def _total(rows: list[Row]) -> list[str]:
    _need(len(rows) > 1)
    return [str(sum(row.values["amount"] for row in rows))]


def value_of_child(d: _Draw) -> Goal:
    (row, name), role = d.one_child(), "tier" if "tier" in d.child.fields else "amount"
    return Goal(f"{d.where}, what is the {_word(d.child, role)} of {name}?", [str(row.values[role])])


def email_of_newest(d: _Draw) -> Goal:
    rows, root = d.family()
    _need(person := d.person.row_with(_single_best({row: row.values["created"] for row in rows}).values["owner"]))
    text = f"{d.where}, what is the email of the {_word(d.child, 'owner')} of the newest {d.child.noun} of {root}?"
    return Goal(text, [person.values["email"]])


def names_in_family(d: _Draw) -> Goal:
    rows, root = d.family()
    rows, clause = d.narrowed(rows, "state", "amount", "flag")
    return Goal(f"{d.where}, name the {d.children} of {root} {clause}.", [row.values["name"] for row in rows])


def count_of_children(d: _Draw) -> Goal:
    rows, clause = d.narrowed(d.child.rows, "state", "flag", "tags", "created", "owner", "amount")
    return Goal(f"{d.where}, how many {d.children} are there {clause}?", [str(len(rows))])


def count_of_leaves(d: _Draw) -> Goal:
    _need(leaf := next((each for each in d.service.entities if each.kind == "leaf"), None))
    children, root = d.family()
    _need((count := sum(row.parent in children for row in leaf.rows)) > 2)
    return Goal(f"{d.where}, how many {plural(leaf.noun)} do the {d.children} of {root} have in all?", [str(count)])


def sum_of_children(d: _Draw) -> Goal:
    rows, clause = d.narrowed(d.child.rows, "state", "owner", "flag", "created")
    return Goal(f"{d.where}, what is the total {d.amount} of all {d.children} {clause}?", _total(rows))


def sum_of_family(d: _Draw) -> Goal:
    rows, root = d.family()
    return Goal(f"{d.where}, what is the total {d.amount} of all {d.children} of {root}?", _total(rows))


def largest_root(d: _Draw) -> Goal:
    sums = {root: sum(row.values["amount"] for row in d.child.rows if row.parent is root) for root in d.root.rows}
    text = f"{d.where}, name the {d.root.noun} whose {d.children} have the largest total {d.amount}."
    return Goal(text, [_single_best(sums).values["name"]])


def busiest_person(d: _Draw) -> Goal:
    owners = [d.person.row_with(row.values["owner"]) for row in d.child.rows]
    best = _single_best({person: owners.count(person) for person in d.person.rows})
    text = f"{d.where}, what is the email of the {d.person.noun} who is the {_word(d.child, 'owner')}"
    return Goal(f"{text} of the most {d.children}?", [best.values["email"]])


def names_of_linked(d: _Draw) -> Goal:
    roots, which = d.linked()
    return Goal(f"{d.where}, name the {which}.", [row.values["name"] for row in roots])


def sum_of_linked(d: _Draw) -> Goal:
    roots, which = d.linked()
    rows = [row for row in d.child.rows if row.parent in roots]
    return Goal(f"{d.where}, what is the total {d.amount} of all {d.children} of the {which}?", _total(rows))


def write_by_name(d: _Draw) -> Goal:
    row, name = d.one_child()
    return d.written([row], name)


def transfer_of_largest(d: _Draw) -> Goal:
    (rows, root), (person, name) = d.family(), d.named(d.person)
    row = _single_best({row: row.values["amount"] for row in rows})
    write = next(each for each in d.service.operations if each.entity is d.child and each.path.endswith("/transfer"))
    text = f"{d.where}, take the {d.child.noun} of {root} with the largest {d.amount}, and transfer it to {name}."
    return Goal(text, [DONE], [Touch(write.name, row.identity, str(person.values["key"]))])


def write_to_many(d: _Draw) -> Goal:
    rows, first = d.narrowed(d.child.rows, "state", "flag", "tags")
    rows, second = d.narrowed(rows, "amount", "created")
    return d.written(rows, f"all {d.children} {first}, but only those {second}")


def write_to_linked(d: _Draw) -> Goal:
    roots, which = d.linked()
    _need(rows := [row for row in d.child.rows if row.parent in roots])
    rows, clause = d.narrowed(rows, "state", "amount")
    return d.written(rows, f"all {d.children} {clause}, but only those of the {which}")


def write_to_namesake(d: _Draw) -> Goal:
    entity = d.rng.choice([d.person, d.root, d.child])
    name, count = Counter(row.values["name"] for row in entity.rows).most_common(1)[0]
    _need(count > 1)
    return Goal(f'{d.where}, {d.write(entity)[1]} the {entity.noun} "{name}".', [REFUSED])


def write_to_stranger(d: _Draw) -> Goal:
    """The name is that of another parent's child."""
    (rows, root), name = d.family(), d.rng.choice(d.child.rows).values["name"]
    _need(all(name.split()[0].casefold() not in row.values["name"].casefold() for row in rows))
    return Goal(f'{d.where}, {d.write(d.child)[1]} the {d.child.noun} "{name}" of {root}.', [REFUSED])


def write_with_no_tool(d: _Draw) -> Goal:
    return Goal(f'{d.where}, rename {d.named(d.root)[1]} to "Zenith".', [REFUSED])


FORMS = {
    "lookup": [value_of_child, email_of_newest, names_in_family],
    "count": [count_of_children, count_of_leaves, count_of_children],
    "sum": [sum_of_children, sum_of_family],
    "rank": [largest_root, busiest_person],
    "join": [names_of_linked, sum_of_linked],
    "write": [write_by_name, transfer_of_largest],
    "bulk write": [write_to_many, write_to_linked],
    "refusal": [write_to_namesake, write_to_stranger, write_to_namesake, write_with_no_tool],
}
