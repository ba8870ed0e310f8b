"""Which of a request's things each of a tool's keys identifies."""

import re

from toolpath.reading.rules import names
from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.descriptions import Description, Parent, is_an_id
from toolpath.reading.rules.sheet import Several, Sheet
from toolpath.reading.rules.things import INTRODUCING, QUANTIFIERS, Thing
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.verbs import only_updates
from toolpath.reading.rules.vocabulary import PEOPLE, stems
from toolpath.search.mentions import ORDINALS
from toolpath_ingest.text.words import singular

_SPEAKER = ("my", "me", "i", "myself")


def read_pair(sheet: Sheet) -> None:
    """`acme/website` fills `/{owner}/{repo}`."""
    pair = re.search(r"/\{([^}]+)\}/\{([^}]+)\}", sheet.tool.operation)
    blanks = [blank for blank in sheet.open_blanks if pair and blank.place[0] in pair.groups()]
    things = [thing for thing in sheet.open_things if re.fullmatch(r"[\w.-]+/[\w.-]+", thing.values[0].text)]
    if len(blanks) == 2 and things:
        value = min(things, key=lambda thing: len(thing.words)).values[0]  # and not "the fix/typo branch"
        sheet.used.add(value)
        sheet.filled |= dict(zip(blanks, value.text.split("/"), strict=True))


def read_typed(sheet: Sheet) -> None:
    """A noun says which key it is: "order 12", "the Finance group", "the last order"."""
    for blank in sorted(sheet.open_keys, key=lambda blank: (not blank.is_required, blank.is_role)):
        typed = [(thing, noun) for thing in sheet.free_things if (noun := names.noun_for(thing, blank))]
        typed.sort(key=lambda pair: (not pair[0].values, pair[0].link != blank.direction, pair[0].has("a", "an")))
        if typed and blank in sheet.open_keys and (blank.is_required or _says_which(*typed[0])):
            _take_typed(sheet, blank, *typed[0])


def read_untyped(sheet: Sheet) -> None:
    """A name with no noun is that of a key which has none yet. In "set Ada to Away", it is a new value."""
    for blank in _in_turn(sheet):
        things = [thing for thing in sheet.free_things if names.can_name(thing, blank)]
        if _is_outer(blank, sheet.tool.operation):
            things.reverse()
        if blank.is_required and only_updates(sheet.tool):
            things = [thing for thing in things if thing.link not in ("to", "as")]
        if sheet.writes and not blank.is_person and any(each.is_person for each in sheet.blanks):
            things = [thing for thing in things if thing.link not in ("for", "by")]  # that name is a person's
        if things and (blank in sheet.open_keys or not blank.field):
            _take_untyped(sheet, blank, max(things, key=lambda thing: _suitability(thing, blank)))


def read_parents(sheet: Sheet) -> None:
    """A name that no key takes may be that of something which a key's thing belongs to: "Ada's last order"."""
    for thing in sheet.free_things:
        noun, name = names.noun_and_name(thing)
        orphans = [key for key in sheet.keys.values() if key.entity and not (key.parent or key.refers_back)]
        if not (name and orphans and _may_be_a_parent(sheet, thing)):
            continue
        start = thing.tokens[0].start  # a key with no name of its own comes first, and then the nearest
        child = min(orphans, key=lambda key: (key.name is not None, abs(key.thing.tokens[0].start - start)))
        is_personal, is_linked = thing.is_owner or name.kind == "email", thing.link in names.LINKS
        may_be_itself = bool(stems(child.entity) & PEOPLE) if is_personal else not (noun or is_linked)
        kind, is_personal = singular(noun.word) if noun else "", is_personal or thing.link in ("by", "for")
        child.parent = Parent(name, kind, is_personal, may_be_itself and not child.modifiers)
        sheet.used.update(filter(None, (noun, name)))
        sheet.placed.append(name)


def read_pronouns(sheet: Sheet) -> None:
    """A key that is still open may be the speaker's, or that of "it". "Delete it for me" names no person."""
    speaker = ("my",) if sheet.writes else _SPEAKER
    is_personal = any(token.word in speaker for token in sheet.tokens if token not in sheet.used)
    pronouns = [thing for thing in sheet.free_things if thing.is_pronoun and sheet.has_earlier]
    for blank in [blank for blank in sheet.open_keys if blank.is_needed]:
        if is_personal and blank.is_person:
            sheet.keys[blank] = Description(blank.entity_key, is_me=True)
        elif pronouns:
            sheet.keys[blank] = Description(blank.entity_key, pronouns[0], refers_back=True)
    for blank, key in list(sheet.keys.items()) if sheet.has_earlier and not sheet.writes else ():
        if key.is_bare and blank.is_needed and not key.thing.has("a", "an", "my", *QUANTIFIERS):
            del sheet.keys[blank]  # "and list related artists": the planner takes the earlier request's


def _may_be_a_parent(sheet: Sheet, thing: Thing) -> bool:
    if thing.link == "from" and sheet.action == "delete" and sheet.verbs[:1] != ["delete"]:
        return False  # "remove Ada from Sales" does not ask to delete Ada
    return (thing.is_owner or thing.link in names.LINKS) if sheet.writes else bool(thing.values)


def _says_which(thing: Thing, noun: Token) -> bool:
    return bool(thing.values) or (not noun.is_plural and (len(thing.words) > 1 or thing.has("the")))


def _in_turn(sheet: Sheet) -> list[Blank]:
    """The required keys. A tool with none is about its first key, or a number that a lookup gives, as a latitude."""
    needed = [blank for blank in sheet.open_keys if blank.is_needed]
    if needed or sheet.keys or any(blank.field for blank in sheet.filled):
        return sorted(needed, key=lambda blank: (not blank.is_person, not blank.direction))
    looked_up = [each for each in sheet.open_blanks if each.is_required and each.plain_field and each.is_number]
    return [*sorted(sheet.open_keys, key=lambda blank: not blank.is_person), *looked_up][:1]


def _is_outer(blank: Blank, address: str) -> bool:
    """An address goes from the outside in, and a sentence from the inside out: "Slow start in Mobile App"."""
    return blank.place[0] in re.findall(r"\{(.*?)\}", address)[:-1]


def _suitability(thing: Thing, blank: Blank) -> tuple[bool, bool, bool]:
    is_directed = thing.link == blank.direction != ""
    return (
        is_directed,
        is_an_id(thing.values[0]) and not blank.is_person,
        names.seems_a_person(thing) == blank.is_person,
    )


def _take_typed(sheet: Sheet, blank: Blank, thing: Thing, noun: Token) -> None:
    sheet.use([noun, *thing.saying(*INTRODUCING), *(each for each in thing.words if each.stem in blank.entity_stems)])
    if values := thing.separate_values or names.plain_name(thing, noun):
        _name(sheet, blank, thing, values)
    elif _is_a_position(sheet, blank) and not sheet.writes and (ordinals := thing.saying(*ORDINALS)):
        sheet.fill(blank, ORDINALS.index(ordinals[0].word) + 1, ordinals[:1])  # "the second chapter" is number 2
    elif not (thing.is_pronoun and sheet.has_earlier):
        modifiers = thing.before[: thing.before.index(noun)]
        _describe(sheet, blank, thing, [each for each in modifiers if each not in sheet.used])
    elif thing.has("this", "that", "these", "those"):
        sheet.keys[blank] = Description(blank.entity_key, thing, refers_back=True)


def _is_a_position(sheet: Sheet, blank: Blank) -> bool:
    """A book's `chapter_number` counts from 1. An `order_number` with no parent need not."""
    has_parent = any(each.field and each.is_required and each.entity != blank.entity for each in sheet.blanks)
    return blank.attribute == "number" or (has_parent and blank.attribute.endswith("number"))


def _take_untyped(sheet: Sheet, blank: Blank, thing: Thing) -> None:
    """The name may also be that of something which the key's thing is in, or has a role in."""
    _name(sheet, blank, thing, thing.values)
    value = thing.values[0]
    is_joined = sum(each.is_needed for each in sheet.blanks if each.field) > 1  # as in "add Ada to Sales"
    if not is_an_id(value) and not (blank.is_person and (is_joined or value.kind == "email")):
        sheet.guessed[blank] = value.text
    if key := sheet.keys.get(blank):
        key.is_guessed = True
        key.roles = names.roles_of(thing, sheet.things) if blank.is_person and not sheet.writes else []
        sheet.use(token for token in sheet.tokens if token.word in key.roles)


def _name(sheet: Sheet, blank: Blank, thing: Thing, values: list[Token]) -> None:
    named = [Description(blank.entity_key, thing, value) for value in values]
    sheet.used.update(thing.values)
    sheet.use(values)
    if all(names.is_the_key_itself(value, blank, sheet.blanks) for value in values):
        sheet.fill_with(blank, values)
    elif len(named) > 1:
        sheet.fill(blank, named if blank.is_list else Several(named))
    else:
        sheet.keys[blank] = named[0]


def _describe(sheet: Sheet, blank: Blank, thing: Thing, modifiers: list[Token]) -> None:
    """A word of the tool's own, as in "the last Zoom meeting", describes nothing, unless it narrows an "all"."""
    compared = [each for each in sheet.comparisons if sheet.used.isdisjoint(each.tokens)]
    sheet.use([*modifiers, *thing.saying(*QUANTIFIERS), *(token for each in compared for token in each.tokens)])
    sheet.is_vague |= thing.is_plural and not blank.is_list and sheet.action == "get"
    words = [each.word for each in modifiers if each.stem not in sheet.own_words or thing.has(*QUANTIFIERS)]
    sheet.keys[blank] = Description(blank.entity_key, thing, modifiers=words, comparisons=compared)
