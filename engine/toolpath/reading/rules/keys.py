"""Which of a request's things each of a tool's keys identifies."""

import re
from dataclasses import replace

from toolpath.calls.finds import Find
from toolpath.reading.mentions import ORDINALS
from toolpath.reading.rules import names
from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.sheet import Several, Sheet
from toolpath.reading.rules.things import NAMING, Thing, described, either, last_resorts, named
from toolpath.reading.rules.tokens import Token
from toolpath_ingest.entities.names import HANDLE_WORDS
from toolpath_ingest.text.words import nouns, singular

_PARENT_LINKS = ("of", "in", "on", "from", "for", "by", "under", "inside", "within", "at")
_SPEAKERS_OWN = ("my", "mine")
_SPEAKER = (*_SPEAKERS_OWN, "me", "i", "myself", "i'm", "i've")


class Keys:
    """The readings of each key, likeliest first, until `finish` writes them as finds."""

    def __init__(self, sheet: Sheet, has_earlier: bool) -> None:
        self._sheet = sheet
        self._about = sheet.tool.metadata.ai_metadata
        self._has_earlier = has_earlier
        self._readings: dict[Blank, list[Find]] = {}
        self._things: dict[Blank, Thing] = {}

    def read_typed(self) -> None:
        """A noun says which key it is: "order 12", "the Finance group", "the last order"."""
        self._read_pair()
        for blank in sorted(self._open(), key=lambda blank: (not blank.is_required, blank.is_role)):
            typed = [(thing, noun) for thing in self._free() if (noun := names.noun_for(thing, blank))]
            typed.sort(key=lambda pair: (not pair[0].values, pair[0].link != blank.direction, pair[0].has("a", "an")))
            if typed and blank in self._open() and (blank.is_required or self._is_wanted(blank, *typed[0])):
                self._take(blank, *typed[0])

    def read_untyped(self) -> None:
        """A name with no noun is that of a key which has none yet, or else of something that the key's thing is in."""
        for blank in self._in_turn():
            things = [thing for thing in self._free() if names.can_name(thing, blank) and not self._is_parent(thing)]
            if things and (blank in self._open() or not blank.field):
                self._take_untyped(blank, max(things, key=lambda thing: _suitability(thing, blank)))
        for thing in self._free():
            self._read_parent(thing)

    def finish(self) -> None:
        """A key that is still open may be the speaker's, or that of "it"."""
        sheet = self._sheet
        speaker = {token.word for token in sheet.tokens if token not in sheet.used} & set(_SPEAKER)
        is_personal = bool(speaker & set(_SPEAKERS_OWN) if sheet.writes else speaker)
        pronouns = [thing for thing in self._free() if thing.is_pronoun and self._has_earlier]
        for blank in self._required():
            if is_personal and blank.is_person:
                self._readings[blank] = [Find("me")]
            elif pronouns:
                self._refer_back(blank, is_plural=pronouns[0].has("them"))
        for blank, readings in self._readings.items():
            sheet.fill(blank, either(readings))

    def _open(self) -> list[Blank]:
        taken = {(blank.entity, blank.direction) for blank in [*self._readings, *self._sheet.filled] if blank.field}
        keys = [blank for blank in self._sheet.open_blanks if blank.field and blank not in self._readings]
        keys = [blank for blank in keys if not self._names_what_is_made(blank)]
        return [blank for blank in keys if blank.is_needed or (blank.entity, blank.direction) not in taken]

    def _required(self) -> list[Blank]:
        return [blank for blank in self._open() if blank.is_needed]

    def _names_what_is_made(self, blank: Blank) -> bool:
        """A tool that makes a branch takes the branch's name as content, and not as a key."""
        makes = self._about.action == "create" and "{" not in self._sheet.tool.operation.rpartition("/")[2]
        return makes and blank.field.endswith(".name") and nouns(blank.entity) == nouns(self._about.resource)

    def _free(self) -> list[Thing]:
        unplaced = [thing for thing in self._sheet.things if self._sheet.used.isdisjoint(thing.values)]
        return [thing for thing in unplaced if thing not in self._things.values()]

    def _in_turn(self) -> list[Blank]:
        """The required keys. A tool with none is about whatever its first key names."""
        sheet = self._sheet
        if self._required() or self._readings or any(blank.field for blank in sheet.filled):
            return sorted(self._required(), key=lambda blank: (not blank.is_person, not blank.direction))
        optional = self._open()
        if sheet.tool.metadata.openapi:
            optional = [blank for blank in optional if nouns(blank.entity) != nouns(self._about.resource)]
        produced = [each for each in sheet.open_blanks if each.is_required and each.plain_field and each.is_number]
        return [*sorted(optional, key=lambda blank: not blank.is_person), *produced][:1]

    def _is_wanted(self, blank: Blank, thing: Thing, noun: Token) -> bool:
        """An optional key counts if the request says which thing, and it is not the tool's own subject."""
        is_subject = nouns(blank.entity)[-1:] == nouns(self._about.resource)[-1:]
        if is_subject and not blank.is_list and self._about.action in ("create", "list", "search"):
            return False
        if any(other.entity == blank.entity for other in self._things):
            return False
        return bool(thing.values) or (not noun.is_plural and (len(thing.words) > 1 or thing.has("the")))

    def _take(self, blank: Blank, thing: Thing, noun: Token) -> None:
        sheet = self._sheet
        self._things[blank] = thing
        own = [each for each in thing.words if each is noun or each.stem in blank.entity_stems]
        sheet.use([*own, *(each for each in thing.tokens if each.word in (*NAMING, "id", "number", "no", "#"))])
        if values := thing.values or names.plain_name(thing, noun, sheet.own_words):
            self._name(blank, thing, values, is_typed=True)
        elif not (thing.is_pronoun and self._has_earlier):
            earlier = [each for each in thing.before if each.start < noun.start and each not in own]
            self._describe(blank, thing, [each for each in earlier if each.stem not in sheet.own_words])
        elif thing.has("this", "that", "these", "those"):
            self._refer_back(blank, is_plural=noun.is_plural)

    def _refer_back(self, blank: Blank, *, is_plural: bool) -> None:
        self._readings[blank] = [Find(blank.entity, refers_back=True, take="all" if is_plural else "one")]

    def _name(self, blank: Blank, thing: Thing, values: list[Token], *, is_typed: bool) -> None:
        sheet = self._sheet
        values = names.apart(values, thing)
        finds = [named(blank.entity, value) for value in values]
        sheet.use([*thing.values, *values, *(each for each in thing.tokens if each.word in (",", "and"))])
        sheet.placed = [each for each in sheet.placed if each in values or each not in thing.values]
        if all(self._is_the_key_itself(find, blank) for find in finds):
            sheet.fill_with(blank, values)
        elif len(finds) > 1:
            sheet.fill(blank, finds if blank.is_list else Several(finds))
        elif is_typed or not blank.field:
            mine = [replace(finds[0], of=(Find("me"),))] if thing.has("my") else []
            as_id = [Find(blank.entity, id=finds[0].name)] if values[0].kind == "code" else []
            self._readings[blank] = mine + finds + last_resorts(as_id)
        else:
            in_it = Find(blank.entity, of=(named("", values[0]),), take="ask")
            self._readings[blank] = [in_it, *finds] if thing.is_owner and not blank.is_person else [*finds, in_it]

    def _is_the_key_itself(self, find: Find, blank: Blank) -> bool:
        """A login needs no lookup. A repository's name does, since its owner must come from somewhere."""
        if find.id is not None:
            return True
        has_role_beside = any(
            each.field and each.is_role and each.entity == blank.entity for each in self._sheet.blanks
        )
        takes_a_handle = blank.attribute in (*HANDLE_WORDS, *blank.entity.split()) and not has_role_beside
        return takes_a_handle and not re.search("[ @]", str(find.name))

    def _describe(self, blank: Blank, thing: Thing, modifiers: list[Token]) -> None:
        sheet = self._sheet
        if len(modifiers) == 1 and modifiers[0].word in ORDINALS and blank.attribute == "number" and not sheet.writes:
            sheet.fill(blank, ORDINALS.index(modifiers[0].word) + 1, modifiers)  # "the second chapter" is number 2
            return
        sheet.is_vague |= thing.words[-1].is_plural and not blank.is_list and self._about.action == "get"
        compared = [each for each in sheet.comparisons if sheet.used.isdisjoint(each.tokens)]
        base = Find(blank.entity, where=tuple(each.where for each in compared), of=(Find("me"),) * thing.has("my"))
        sheet.use([*modifiers, *(token for each in compared for token in each.tokens)])
        sheet.use(each for each in thing.tokens if each.word in ("all", "every", "each"))
        self._readings[blank] = described(base, thing, modifiers, writes=sheet.writes)

    def _take_untyped(self, blank: Blank, thing: Thing) -> None:
        sheet = self._sheet
        self._things[blank] = thing
        self._name(blank, thing, thing.values, is_typed=False)
        if blank in self._readings and blank.is_person and blank.is_required and not sheet.writes:
            parent = named("", thing.values[0])
            holders = [Find(blank.entity, of=(parent,), relation=role.word, take=1) for role in self._roles_of(thing)]
            if holders:  # in "the director of Titanic", the name is not the person's
                self._readings[blank] = holders + last_resorts(self._readings[blank])

    def _roles_of(self, thing: Thing) -> list[Token]:
        """The words for a person before a chain of "of"."""
        things = self._sheet.things[: self._sheet.things.index(thing) + 1]
        while len(things) > 1 and things.pop().link == "of":
            words = [each for each in things[-1].words if each.stem not in self._sheet.own_words]
            if roles := [each for each in reversed(words) if names.is_a_role(each)]:
                return [] if things[-1].values else roles
        return []

    def _is_parent(self, thing: Thing) -> bool:
        """As in "the customer Ada", where the tool has no key for a customer."""
        has_own_noun = bool(thing.before) and thing.before[-1].stem not in self._sheet.own_words
        return has_own_noun and thing.has("the") and any(map(self._is_undecided, self._readings))

    def _is_undecided(self, blank: Blank) -> bool:
        return self._readings[blank][0].name is None and self._readings[blank][0].id is None

    def _read_parent(self, thing: Thing) -> None:
        sheet = self._sheet
        value, blank = self._parents_name(thing), self._child_of(thing)
        if value is None or blank is None:
            return
        noun = _parents_noun(thing, value)
        if noun is None and value.kind == "number":
            return
        kinds = [singular(noun.word)] if noun else ["person"] * (thing.link == "by")
        kinds += [] if noun and sheet.writes else [""]
        readings = self._readings[blank]
        within = [replace(each, of=(*each.of, named(kind, value))) for kind in kinds for each in readings]
        if thing.is_owner and any(each.sort for each in readings):  # Ada's latest order is on no list of the latest
            within = [each for each in within if each.sort or not each.relation]
        # The name is the thing's own in "films like Titanic" and in "Ada's account".
        may_be_itself = blank.is_person if thing.is_owner else not noun and thing.link not in _PARENT_LINKS
        itself = [named(blank.entity, value)] if may_be_itself and self._is_undecided(blank) else []
        self._readings[blank] = itself + within + last_resorts(readings)
        sheet.use(filter(None, (value, noun)))
        sheet.placed += [] if value.is_value else [value]

    def _parents_name(self, thing: Thing) -> Token | None:
        sheet = self._sheet
        if sheet.writes and not (thing.is_owner or thing.link in _PARENT_LINKS):
            return None
        if thing.link == "from" and self._about.action == "delete" and sheet.verbs[:1] != ["delete"]:
            return None  # "remove Ada from Sales" does not ask to delete Ada
        values = thing.values
        if not values and sheet.writes and len(thing.before) == 2 and thing.has("the"):
            values = thing.before[1:]
        return values[0] if len(values) == 1 and values[0].kind not in ("date", "url") else None

    def _child_of(self, thing: Thing) -> Blank | None:
        """Of the keys with no parent yet, one that has no name either, and then the nearest."""

        def is_open(find: Find) -> bool:
            return not find.refers_back and all(parent.is_me for parent in find.of)

        def remoteness(blank: Blank) -> tuple[bool, int]:
            return not self._is_undecided(blank), abs(self._things[blank].tokens[0].start - thing.tokens[0].start)

        children = [blank for blank, readings in self._readings.items() if is_open(readings[0])]
        return min(children, key=remoteness, default=None)

    def _read_pair(self) -> None:
        """`acme/website` fills `/{owner}/{repo}`."""
        sheet = self._sheet
        pair = re.search(r"/\{([^}]+)\}/\{([^}]+)\}", sheet.tool.operation)
        blanks = [blank for blank in sheet.open_blanks if pair and blank.place[0] in pair.groups()]
        things = [thing for thing in sheet.open_things if re.fullmatch(r"[\w.-]+/[\w.-]+", thing.values[0].text)]
        if len(blanks) == 2 and things:
            value = things[0].values[0]
            for blank, part in zip(blanks, value.text.split("/"), strict=True):
                sheet.fill(blank, part)
            sheet.used |= {value, *(each for each in things[0].words if blanks[1].is_called(each.word))}


def _suitability(thing: Thing, blank: Blank) -> tuple[bool, bool, bool]:
    is_directed = blank.direction != "" and thing.link == blank.direction
    is_an_id = named("", thing.values[0]).id is not None
    return is_directed, is_an_id and not blank.is_person, names.seems_a_person(thing) == blank.is_person


def _parents_noun(thing: Thing, value: Token) -> Token | None:
    """The word that says what kind of thing a parent is: "the project Apollo", "the Apollo project"."""
    before = [each for each in thing.before[-1:] if each is not value]
    if value is not next(iter(thing.values), None):
        return thing.before[0]
    if value.kind == "number":
        return next(iter(before), None)
    is_typed = thing.has("the") or thing.link in _PARENT_LINKS
    return next(iter(before * is_typed + thing.after[:1]), None)
