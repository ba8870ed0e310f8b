"""The values that a request plainly gives for a tool's other arguments: by their name, their form or their choices."""

from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.sheet import Sheet
from toolpath.reading.rules.things import Thing
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.vocabulary import stems
from toolpath.search.mentions import NAMING
from toolpath_ingest.text.words import STOP_WORDS, nouns

_TEXTS = ("body", "text", "message", "content", "comment", "note")
_LABELS = ("name", "title", "topic", "summary", "subject", "label")
_SET_BY_VERB = {"rename": ("name", "title"), "set": ("value",), "change": ("value",), "update": ("value",)}
_STATES = {"close": "closed", "reopen": "open"}
_DENIALS = ("no", "not", "without", "never", "except", "non")


def read_named_values(sheet: Sheet) -> None:
    """ "With color #ff0000", "6 replicas", "rename it to X", and the name or text of what is made."""
    for thing in sheet.open_things:
        if blank := _named_blank(sheet, thing) or _set_blank(sheet, thing) or _content_blank(sheet, thing):
            said = [each for each in thing.words if each.stem in stems(blank.place[-1])]
            sheet.fill_with(blank, thing.values, said)


def read_state(sheet: Sheet) -> None:
    """The argument that the verb gives, as "close" gives the state "closed", and "archive" the flag `archived`."""
    if not sheet.writes or not sheet.verbs:
        return
    state = _STATES.get(sheet.verbs[0], sheet.verbs[0])
    for blank in sheet.open_blanks:
        choices = blank.choices or (list(_STATES.values()) if blank.name in (("state",), ("status",)) else [])
        matches: list[str | bool] = [each for each in choices if stems(each) == stems(state)]
        if blank.type == "boolean" and stems(blank.place[-1]) == stems(state):
            matches = [True]
        if matches and not blank.is_list:
            sheet.fill(blank, matches[0])
            sheet.state = blank
            return


def read_choices(sheet: Sheet) -> None:
    """An enum's value that the request says. An optional list on a write mostly picks the fields of its reply."""
    for blank in sheet.open_blanks:
        spoken = [(choice, tokens) for choice in blank.choices if (tokens := _saying(sheet, choice, blank))]
        if spoken and not (sheet.writes and blank.is_list and not blank.is_required):
            choice, tokens = max(spoken, key=lambda pair: len(pair[1]))
            named = [each for each in sheet.tokens if each.stem in stems(blank.place[-1])]
            sheet.fill(blank, [choice] if blank.is_list else choice, tokens + named)


def read_loose_values(sheet: Sheet) -> None:
    """A required argument, or a search's text, takes the one value that could be it."""
    for blank in sheet.open_blanks:
        is_search = not sheet.writes and blank.searches
        if (blank.is_required or is_search) and not blank.field:
            things = [thing for thing in sheet.open_things if _could_be(sheet, thing.values[0], blank)]
            things = [thing for thing in things if thing.link == blank.direction != ""] or things
            if len(things) == 1:
                sheet.fill_with(blank, things[0].values)


def _named_blank(sheet: Sheet, thing: Thing) -> Blank | None:
    """A word beside the value is the argument's name. But "a branch named x" is no `branch` to start from."""
    if thing.has(*NAMING):
        return None
    for words in filter(None, (thing.before[-2:], thing.before[-1:], thing.after[:1])):
        said = {each.stem for each in words + thing.saying("number")}
        for blank in _fitting(sheet, thing.values[0]):
            if said == stems(blank.place[-1]):
                return blank
    return None


def _set_blank(sheet: Sheet, thing: Thing) -> Blank | None:
    if thing.link != "to" or thing.words or not sheet.verbs:
        return None
    wanted = _SET_BY_VERB.get(sheet.verbs[0], ())
    return next((blank for blank in _fitting(sheet, thing.values[0]) if " ".join(blank.name) in wanted), None)


def _content_blank(sheet: Sheet, thing: Thing) -> Blank | None:
    if sheet.action not in ("create", "execute") or not _is_new(sheet, thing):
        return None
    subject = stems(f"{sheet.resource} new display friendly")
    texts = [blank for blank in sheet.open_blanks if blank.name and _has_type_for(thing.values[0], blank)]
    own = [blank for blank in texts if stems(" ".join(blank.name[:-1])) <= subject]
    own = [blank for blank in own if not blank.field or nouns(blank.entity) == nouns(sheet.resource)]
    if thing.has(*_TEXTS, "saying") or set(nouns(sheet.resource)[-1:]).intersection(_TEXTS):
        wanted = [*_TEXTS, *_LABELS]
    else:
        wanted = [*_LABELS, *_TEXTS] if thing.values[0].kind == "quoted" else [*_LABELS]
    return next((blank for word in wanted for blank in own if blank.name[-1] == word), None)


def _is_new(sheet: Sheet, thing: Thing) -> bool:
    """As in `post "Hello"` and "add a Playtester role". "Make Ada a Developer" names nothing new."""
    kind = thing.values[0].kind
    if thing.link not in ("", ":", "with") or kind not in ("quoted", "name", "code", "word"):
        return False
    if not thing.words:
        return kind == "quoted" or thing.has(*NAMING)
    is_the_subject = thing.has(*_TEXTS) or any(each.stem in stems(sheet.resource) for each in thing.words)
    return is_the_subject and (kind == "quoted" or thing.has(*NAMING, "a", "an", "new"))


def _saying(sheet: Sheet, choice: str, blank: Blank) -> list[Token]:
    """The tokens that spell a choice, unless they are denied, or are only the tool's own words."""
    wanted = stems(choice)
    if not blank.is_required and wanted <= sheet.own_words | stems("all"):
        return []
    free = [each for each in sheet.tokens if each not in sheet.used and each.word not in STOP_WORDS]  # "in" is no IN
    found = [each for each in free if stems(each.text) & wanted]
    if stems(" ".join(each.text for each in found)) != wanted:
        return []
    earlier = [each.word for each in sheet.tokens if each.start < found[0].start][-3:]
    return [] if any(word in _DENIALS or word.endswith("n't") for word in earlier) else found


def _fitting(sheet: Sheet, value: Token) -> list[Blank]:
    return [blank for blank in sheet.open_blanks if not blank.field and _has_type_for(value, blank)]


def _has_type_for(value: Token, blank: Blank) -> bool:
    if "enum" in blank.schema or blank.type in ("object", "boolean"):
        return False
    return not blank.is_number or (value.kind == "number" and (blank.type == "number" or "." not in value.text))


def _could_be(sheet: Sheet, value: Token, blank: Blank) -> bool:
    """Of other texts, a write takes only a quotation."""
    if not _has_type_for(value, blank):
        return False
    if blank.is_number:
        return sum(each.is_required and each.is_number for each in sheet.open_blanks) == 1
    if blank.format:
        return value.kind == blank.format
    return value.kind == "quoted" if sheet.writes else value.kind not in ("number", "date", "url")
