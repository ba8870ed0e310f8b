"""A name that no key takes may be that of something which a key's thing belongs to: "Ada's last order"."""

from toolpath.reading.rules.descriptions import Description, Parent
from toolpath.reading.rules.sheet import Sheet
from toolpath.reading.rules.things import Thing
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.vocabulary import PEOPLE, stems
from toolpath_ingest.text.words import singular

_LINKS = ("of", "in", "on", "from", "for", "by", "under", "inside", "within", "at")


def read_parents(sheet: Sheet) -> None:
    for thing in sheet.free_things:
        noun, name = _noun_and_name(thing)
        if name and _may_be_a_parent(sheet, thing) and (child := _child_of(sheet, thing)):
            _put_within(sheet, child, thing, noun, name)


def _noun_and_name(thing: Thing) -> tuple[Token | None, Token | None]:
    """As in "the project Apollo", "the Apollo project" and "the organization acme". A bare number is no name."""
    if not thing.values and len(thing.before) == 2 and thing.has("the") and thing.link in _LINKS:
        return thing.before[0], thing.before[1]
    if len(thing.values) != 1 or thing.values[0].kind in ("date", "url"):
        return None, None
    (name,) = thing.values
    if name.kind == "number":
        return (thing.before[-1], name) if thing.before else (None, None)
    before = thing.before[-1:] if thing.has("the") or thing.link in _LINKS else []
    return next(iter(before + thing.after[:1]), None), name


def _may_be_a_parent(sheet: Sheet, thing: Thing) -> bool:
    if not sheet.writes:
        return bool(thing.values)
    if thing.link == "from" and sheet.action == "delete" and sheet.verbs[:1] != ["delete"]:
        return False  # "remove Ada from Sales" does not ask to delete Ada
    return thing.is_owner or thing.link in _LINKS


def _child_of(sheet: Sheet, thing: Thing) -> Description | None:
    """Of the keys with no parent yet, one that has no name either, and then the nearest."""

    def remoteness(key: Description) -> tuple[bool, int]:
        return key.name is not None, abs(key.thing.tokens[0].start - thing.tokens[0].start)

    orphans = [key for key in sheet.keys.values() if key.entity and not (key.parent or key.refers_back)]
    return min(orphans, key=remoteness, default=None)


def _put_within(sheet: Sheet, child: Description, thing: Thing, noun: Token | None, name: Token) -> None:
    is_personal, is_a_person = thing.is_owner or name.kind == "email", bool(stems(child.entity) & PEOPLE)
    may_be_itself = is_a_person if is_personal else not noun and thing.link not in _LINKS
    is_personal |= thing.link in ("by", "for")
    child.parent = Parent(name, singular(noun.word) if noun else "", is_personal, may_be_itself and not child.modifiers)
    sheet.used.update(filter(None, (noun, name)))
    sheet.placed.append(name)
