"""Which of a request's things each of a tool's keys identifies."""

import re
from dataclasses import replace

from toolpath.calls.finds import Find
from toolpath.reading.roles import direction_of_name
from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.sheet import Several, Sheet
from toolpath.reading.rules.things import NAMING, Thing, described, either, named
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.verbs import meanings_of
from toolpath.reading.vocabulary import PEOPLE, stems
from toolpath_ingest.entities.names import HANDLE_WORDS
from toolpath_ingest.text.words import STOP_WORDS, nouns, singular

_PARENT_LINKS = ("of", "in", "on", "from", "for", "by", "under", "inside", "within", "at")
_SPEAKER = ("my", "mine", "me", "i", "myself", "i'm", "i've")
_NO_NAMES = frozenset("same current latest last first next new old other main default open closed all now".split())


class Keys:
    """The readings of each key, likeliest first, until `finish` writes them as finds."""

    def __init__(self, sheet: Sheet, has_earlier: bool) -> None:
        self._sheet = sheet
        self._has_earlier = has_earlier
        self._readings: dict[Blank, list[Find]] = {}
        self._things: dict[Blank, Thing] = {}

    def read_typed(self) -> None:
        """ "Order 12", "the Finance group", "the last order": a noun says which key it is."""
        self._read_pair()
        for blank in sorted(self._open(), key=lambda blank: (not blank.is_required, blank.is_role)):
            typed = [(thing, noun) for thing in self._free() if (noun := _noun_for(thing, blank))]
            typed.sort(key=lambda pair: (not pair[0].values, pair[0].link != direction_of_name(blank.place[-1])))
            if typed and blank in self._open() and (blank.is_required or self._is_wanted(blank, *typed[0])):
                self._take(blank, *typed[0])

    def read_untyped(self) -> None:
        """A name with no noun is that of a key which has none yet, or else of something that the key's thing is in."""
        for blank in self._in_turn():
            things = [thing for thing in self._free() if _can_name(thing, blank) and not self._is_parent(thing)]
            things.sort(
                key=lambda thing: (
                    thing.link != direction_of_name(blank.place[-1]) != "",
                    not self._suits(thing, blank),
                )
            )
            if things and blank in self._open():
                self._take_untyped(blank, things[0])
        for thing in self._free():
            self._read_parent(thing)

    def finish(self) -> None:
        sheet = self._sheet
        is_personal = any(token.word in _SPEAKER for token in sheet.tokens if token not in sheet.used)
        pronouns = [thing for thing in self._free() if thing.is_pronoun and self._has_earlier]
        for blank in reversed([each for each in self._open() if each.is_required and not each.is_role]):
            if (
                is_personal
                and stems(blank.entity) & PEOPLE
                and any(each.word in _SPEAKER[:2] for each in sheet.tokens) | (not sheet.writes)
            ):
                self._readings[blank] = [Find("me")]
            elif pronouns:
                self._readings[blank] = [
                    Find(blank.entity, refers_back=True, take="all" if pronouns[0].has("them") else "one")
                ]
        for blank, readings in self._readings.items():
            sheet.fill(blank, either(readings))

    def _open(self) -> list[Blank]:
        """A tool that makes a branch takes the branch's name as content, and not as a key."""
        about = self._sheet.tool.metadata.ai_metadata
        keys = [blank for blank in self._sheet.open_blanks if blank.field and blank not in self._readings]
        taken = {
            (blank.entity, direction_of_name(blank.place[-1]))
            for blank in [*self._readings, *self._sheet.filled]
            if blank.field
        }
        keys = [
            blank
            for blank in keys
            if (blank.is_required and not blank.is_role)
            or (blank.entity, direction_of_name(blank.place[-1])) not in taken
        ]
        is_made = about.action == "create" and "{" not in self._sheet.tool.operation.rpartition("/")[2]
        return [
            blank
            for blank in keys
            if not (is_made and blank.field.endswith(".name") and nouns(blank.entity) == nouns(about.resource))
        ]

    def _free(self) -> list[Thing]:
        sheet = self._sheet
        return [
            thing
            for thing in sheet.things
            if thing not in self._things.values() and sheet.used.isdisjoint(thing.values)
        ]

    def _in_turn(self) -> list[Blank]:
        """The required keys. A tool with none is about whatever its first key names."""
        sheet = self._sheet
        required = [blank for blank in self._open() if blank.is_required and not blank.is_role]
        if required or self._readings or any(blank.field for blank in sheet.filled):
            return sorted(
                required, key=lambda blank: (not stems(blank.entity) & PEOPLE, not direction_of_name(blank.place[-1]))
            )
        about = nouns(sheet.tool.metadata.ai_metadata.resource)
        optional = [blank for blank in self._open() if nouns(blank.entity) != about or not sheet.tool.metadata.openapi]
        plain = [
            blank for blank in sheet.open_blanks if blank.is_required and blank.plain_field and blank.type == "number"
        ]
        return [*sorted(optional, key=lambda blank: not stems(blank.entity) & PEOPLE), *plain][:1]

    def _is_wanted(self, blank: Blank, thing: Thing, noun: Token) -> bool:
        """An optional key counts if the request says which thing, and it is not the tool's own subject."""
        about = self._sheet.tool.metadata.ai_metadata
        is_subject = (
            about.action in ("create", "list", "search") and nouns(blank.entity)[-1:] == nouns(about.resource)[-1:]
        )
        is_particular = bool(thing.values) or len(thing.words) > 1 or thing.has("the")
        is_taken = any(other.entity == blank.entity for other in self._things)
        return (
            is_particular
            and not is_taken
            and (blank.is_list or not is_subject)
            and not (noun.is_plural and not thing.values)
        )

    def _take(self, blank: Blank, thing: Thing, noun: Token) -> None:
        sheet = self._sheet
        self._things[blank] = thing
        own = [each for each in thing.words if each is noun or each.stem in stems(blank.entity)]
        modifiers = [each for each in thing.before if each not in own and each.stem not in sheet.own_words]
        values = thing.values or self._word_as_name(thing, noun)
        sheet.use([*own, *(each for each in thing.tokens if each.word in (*NAMING, "id", "number", "no", "#"))])
        if values:
            self._name(blank, thing, values, is_typed=True)
        elif thing.is_pronoun and self._has_earlier and thing.has("this", "that", "these", "those"):
            self._readings[blank] = [Find(blank.entity, refers_back=True, take="all" if noun.is_plural else "one")]
        else:
            self._describe(blank, thing, [each for each in modifiers if each.start < noun.start])

    def _word_as_name(self, thing: Thing, noun: Token) -> list[Token]:
        """ "The repository website", "the web-frontend service", "in the staging namespace"."""
        at = thing.words.index(noun)
        after, before = thing.words[at + 1 :], thing.words[:at]
        is_place = thing.link in ("in", "on") and not any(
            each.word.endswith(("ing", "ed", "est")) and each.word != "staging" for each in before
        )
        candidates = after or (before if is_place or any("-" in each.word for each in before) else [])
        if len(candidates) != 1 or noun.is_plural:
            return []
        word = candidates[0]
        is_free = (
            word.word not in STOP_WORDS | _NO_NAMES and word.stem not in self._sheet.own_words and word.kind == "plain"
        )
        return (
            [word]
            if (is_free and not word.is_plural and not (after and word.word.endswith(("ly", "ed", "ing"))))
            or (is_free and "-" in word.word)
            else []
        )

    def _name(self, blank: Blank, thing: Thing, values: list[Token], *, is_typed: bool) -> None:
        sheet = self._sheet
        values = _apart(values, thing)
        finds = [named(blank.entity if blank.field else "", value) for value in values]
        sheet.use([*thing.values, *values, *(each for each in thing.tokens if each.word in (",", "and"))])
        sheet.placed = [each for each in sheet.placed if each in values or each not in thing.values]
        has_role_beside = any(other.is_role and other.entity == blank.entity for other in sheet.blanks if other.field)
        is_handle = blank.field.rpartition(".")[2] in (*HANDLE_WORDS, *blank.entity.split()) and not has_role_beside
        if all(
            find.id is not None or (is_handle and " " not in str(find.name) and "@" not in str(find.name))
            for find in finds
        ):
            sheet.fill_with(blank, values)
            return
        if len(finds) > 1:
            sheet.fill(blank, finds if blank.is_list else Several(finds))
        elif is_typed or not blank.field:
            self._readings[blank] = [replace(finds[0], of=(Find("me"),)), finds[0]] if thing.has("my") else finds
        else:
            in_it = Find(blank.entity, of=(named("", values[0]),), take="ask")
            self._readings[blank] = (
                [in_it, *finds] if thing.is_owner and not stems(blank.entity) & PEOPLE else [*finds, in_it]
            )

    def _describe(self, blank: Blank, thing: Thing, modifiers: list[Token]) -> None:
        sheet = self._sheet
        compared = [each for each in sheet.comparisons if sheet.used.isdisjoint(each.tokens)]
        base = Find(blank.entity, where=tuple(each.where for each in compared), of=(Find("me"),) * thing.has("my"))
        if thing.is_pronoun and self._has_earlier:
            return
        sheet.use([*modifiers, *(token for each in compared for token in each.tokens)])
        sheet.use(each for each in thing.tokens if each.word in ("all", "every", "each"))
        self._readings[blank] = described(base, thing, modifiers, writes=sheet.writes)

    def _take_untyped(self, blank: Blank, thing: Thing) -> None:
        """In "the director of Titanic", the name is not the person's."""
        sheet = self._sheet
        at = sheet.things.index(thing)
        holder = sheet.things[at - 1] if at and thing.link == "of" else None
        role = (
            [each for each in holder.words if each.stem not in sheet.own_words] if holder and not holder.values else []
        )
        self._things[blank] = thing
        self._name(blank, thing, thing.values, is_typed=False)
        if role and not sheet.writes and blank in self._readings and stems(blank.entity) & PEOPLE and blank.is_required:
            parent = named("", thing.values[0])
            related = [Find(blank.entity, of=(parent,), relation=each.word, take=1) for each in reversed(role)]
            self._readings[blank] = related + self._readings[blank]

    def _is_parent(self, thing: Thing) -> bool:
        """ "The customer Ada" names a customer, where the tool has no key for one."""
        nouns_beside = [each for each in thing.before[-1:] if each.stem not in self._sheet.own_words]
        return bool(nouns_beside) and thing.has("the") and any(self._is_undecided(each) for each in self._readings)

    def _is_undecided(self, blank: Blank) -> bool:
        return self._readings[blank][0].name is None and self._readings[blank][0].id is None

    def _suits(self, thing: Thing, blank: Blank) -> bool:
        value = thing.values[0]
        is_a_person = value.kind == "email" or thing.is_owner or thing.link in ("for", "by")
        is_a_person |= not thing.link and not thing.has("a", "an", "the") and value.kind != "quoted"
        return is_a_person == bool(stems(blank.entity) & PEOPLE)

    def _read_parent(self, thing: Thing) -> None:
        sheet = self._sheet
        values = thing.values or (
            thing.before[1:] if len(thing.before) == 2 and thing.has("the") and sheet.writes else []
        )
        takes_away = (
            sheet.writes
            and thing.link == "from"
            and meanings_of(sheet.request)[:1] != ["delete"]
            and sheet.tool.metadata.ai_metadata.action == "delete"
        )
        is_linked = thing.is_owner or thing.link in _PARENT_LINKS or not sheet.writes
        children = [
            blank
            for blank, readings in self._readings.items()
            if not any(each.of and not each.of[0].is_me for each in readings[:1]) and not readings[0].refers_back
        ]
        if len(values) != 1 or values[0].kind in ("date", "url") or not children or takes_away or not is_linked:
            return
        said = [each for each in thing.before[-1:] + thing.after[:1] if each is not values[0]]
        if values[0].kind == "number" and not any(each in thing.before for each in said):
            return
        blank = min(
            children,
            key=lambda blank: (
                not self._is_undecided(blank),
                abs(self._things[blank].tokens[0].start - values[0].start),
            ),
        )
        kinds = [
            singular(each.word)
            for each in said
            if thing.has("the") or values[0].kind == "number" or each in thing.after or not thing.is_owner
        ][:1]
        parents = [named(kind, values[0]) for kind in (kinds if sheet.writes and kinds else [*kinds, ""])]
        readings = self._readings[blank]
        with_parent = [replace(each, of=(*each.of, parent)) for parent in parents for each in readings]
        self._readings[blank] = with_parent + readings
        sheet.use([*values, *(said if kinds else [])])
        sheet.placed += values if not values[0].is_value else []

    def _read_pair(self) -> None:
        """`acme/website` fills `/{owner}/{repo}`."""
        sheet = self._sheet
        pair = re.search(r"/\{([^}]+)\}/\{([^}]+)\}", sheet.tool.operation)
        blanks = [blank for blank in sheet.open_blanks if pair and blank.place[0] in pair.groups()]
        for thing in self._free() if len(blanks) == 2 else ():
            if (
                thing.values
                and re.fullmatch(r"[\w.-]+/[\w.-]+", thing.values[0].text)
                and blanks[0] not in sheet.filled
            ):
                for blank, part in zip(blanks, thing.values[0].text.split("/"), strict=True):
                    sheet.fill(blank, part)
                sheet.used |= {thing.values[0], *(each for each in thing.words if blanks[1].is_called(each.word))}


def _noun_for(thing: Thing, blank: Blank) -> Token | None:
    """The word beside its value, or its last word, if that is what the key's thing is called."""
    is_counted = bool(thing.values) and thing.values[0].kind == "number"  # "3 products" are not product 3
    beside = thing.before[-1:] + ([] if is_counted else thing.after[:2]) if thing.values else thing.before[::-1]
    return next((each for each in beside if blank.is_called(each.word)), None)


def _can_name(thing: Thing, blank: Blank) -> bool:
    value = thing.values[0] if thing.values else None
    if value is None or value.kind in ("date", "url") or thing.has("saying"):
        return False
    if value.kind == "number":  # without a noun, only a long one is an id
        return len(value.text) > 6 and value.text.isdecimal()
    return value.kind != "email" or bool(stems(blank.entity) & PEOPLE) or blank.is_required


def _apart(values: list[Token], thing: Thing) -> list[Token]:
    """After a plural, "101,102" is two numbers."""
    if not (thing.before and thing.before[-1].is_plural):
        return values
    pieces = [
        (piece, each) for each in values for piece in (each.text.split(",") if each.kind == "number" else [each.text])
    ]
    return [each if piece == each.text else replace(each, text=piece) for piece, each in pieces]
