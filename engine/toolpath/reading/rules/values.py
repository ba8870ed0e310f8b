"""The values that a request plainly gives for a tool's other arguments: by their name, their form or their choices."""

import re

from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.sheet import Sheet
from toolpath.reading.rules.things import NAMING, Thing
from toolpath.reading.rules.tokens import Token
from toolpath.reading.vocabulary import is_search_text, is_status, stems
from toolpath_ingest.text.words import nouns, stem

_TEXTS = ("body", "text", "message", "content", "comment", "note")
_LABELS = ("name", "title", "topic", "summary", "subject", "label")
_SET_BY_VERB = {"rename": ("name", "title"), "set": ("value",), "change": ("value",), "update": ("value",)}
_STATES = {"close": "closed", "reopen": "open"}
_FORMATS = {"email": ("email", "mail"), "url": ("url", "uri", "link"), "date": ("date", "day")}
_DENIALS = ("no", "not", "without", "never", "except", "non")


def read_named_values(sheet: Sheet) -> None:
    """ "With color #ff0000", "the title to X", "6 replicas", and the name or text of what is made."""
    for thing in sheet.open_things:
        if (blank := _named_blank(sheet, thing)) or (blank := _content_blank(sheet, thing)):
            at = sheet.things.index(thing)
            around = [*thing.words, *(sheet.things[at - 1].words if at and not thing.words else [])]
            said = [each for each in around if each.stem in stems(blank.place[-1])]
            sheet.fill_with(blank, thing.values, [*said, *(each for each in thing.tokens if each.word in NAMING)])


def read_choices(sheet: Sheet) -> bool:
    """An enum's value or a flag that the request's own words say. True if its verb says one."""
    verbs = [_STATES.get(verb, verb) for verb in sheet.verbs[:1]] if sheet.writes else []
    is_done = False
    for blank in sheet.open_blanks:
        choices = [each for each in blank.schema.get("enum", ()) if isinstance(each, str) and stems(each)]
        if not choices and is_status(blank.place[-1]) and blank.type == "string":
            choices = [state for state in _STATES.values() if state in verbs]
        by_verb = [each for each in choices if stems(each) == stems(" ".join(verbs))]
        is_flag = blank.type == "boolean" and verbs and stems(blank.place[-1]) == stems(verbs[0])
        if (by_verb or is_flag) and not is_done:
            sheet.fill(blank, True if is_flag else by_verb[0])
            is_done = True
        elif spoken := [(each, tokens) for each in choices if (tokens := _saying(sheet, each, blank))]:
            choice, tokens = max(spoken, key=lambda pair: len(pair[1]))
            named = [each for each in sheet.tokens if each.stem in stems(blank.place[-1])]
            sheet.fill(blank, [choice] if blank.is_list else choice, tokens + named)
    return is_done


def read_loose_values(sheet: Sheet, *, is_last_turn: bool) -> None:
    """A required argument that nothing names takes the one value that could be it. A write takes only a quotation."""
    for blank in sheet.open_blanks:
        is_search = sheet.tool.effect != "write" and is_search_text(blank.place[-1], blank.schema)
        is_wanted = blank.is_required or (
            is_search and (is_last_turn or sheet.tool.metadata.ai_metadata.action == "search")
        )
        is_email = _format_of(blank) == "email" and is_last_turn
        if not (is_wanted or is_email) or blank.field or "enum" in blank.schema:
            continue
        things = [thing for thing in sheet.open_things if _could_be(sheet, thing.values[0], blank)]
        directed = [thing for thing in things if thing.link == blank.direction != ""]
        is_clear = len(things) == 1 or (things and not blank.is_number and not sheet.writes)
        if directed or is_clear:
            sheet.fill_with(blank, (directed or things)[0].values)


def _named_blank(sheet: Sheet, thing: Thing) -> Blank | None:
    at = sheet.things.index(thing)
    earlier = sheet.things[at - 1] if at and thing.link in ("to", "of", "as", "is") and not thing.before else None
    spoken = [thing.before[-2:], thing.before[-1:], thing.after[:1]]
    if earlier and not earlier.values:
        spoken += [earlier.before[-2:], earlier.before[-1:]]
    blanks = [blank for blank in sheet.open_blanks if not blank.field and _has_type_for(thing.values[0], blank)]
    resource = stems(sheet.tool.metadata.ai_metadata.resource)
    for said in ({each.stem for each in tokens} for tokens in spoken if tokens):
        for blank in blanks:
            own = stems(blank.place[-1])
            names_the_thing = thing.has(*NAMING) and said <= resource  # "a branch named x" is no `branch` to start from
            if said in (own, own - resource, own - stems("name number")) and not names_the_thing:
                return blank
    if thing.link == "to" and not thing.words and sheet.writes:
        wanted = _SET_BY_VERB.get(next(iter(sheet.verbs), ""), ())
        return next((blank for blank in blanks if " ".join(blank.name) in wanted), None)
    return None


def _content_blank(sheet: Sheet, thing: Thing) -> Blank | None:
    value, about = thing.values[0], sheet.tool.metadata.ai_metadata
    if about.action not in ("create", "execute") or value.kind not in ("quoted", "name", "code", "word"):
        return None
    resource = stems(about.resource)
    is_about_it = not thing.words or any(each.stem in resource | stems(" ".join(_TEXTS)) for each in thing.words)
    is_new = value.kind == "quoted" or thing.has(*NAMING, "a", "an", "new")
    if not is_about_it or not is_new or thing.link not in ("", ":", "with"):
        return None
    texts = [blank for blank in sheet.open_blanks if blank.type in ("string", None) and "enum" not in blank.schema]
    own = [blank for blank in texts if blank.name and stems(" ".join(blank.name[:-1])) <= resource | stems("new")]
    own = [blank for blank in own if not blank.field or nouns(blank.entity) == nouns(about.resource)]
    labels = [blank for word in _LABELS for blank in own if blank.name[-1] == word]
    bodies = [blank for word in _TEXTS for blank in own if blank.name[-1] == word and not blank.field]
    is_text = thing.has("saying") or (not thing.has(*NAMING) and any(each.word in _TEXTS for each in thing.words))
    return next(iter(bodies + labels if is_text else labels + bodies * (value.kind == "quoted")), None)


def _saying(sheet: Sheet, choice: str, blank: Blank) -> list[Token]:
    """The tokens that spell a choice, unless they are denied, or are only the tool's own words."""
    wanted = stems(choice)
    if not blank.is_required and wanted <= sheet.own_words | stems("all"):
        return []
    free = [each for each in sheet.tokens if each not in sheet.used and each.kind != "mark"]
    found = [each for each in free if stems(each.text) == wanted or (stems(each.text) < wanted and not each.is_value)]
    if not found or frozenset().union(*(stems(each.text) for each in found)) != wanted:
        return []
    at = sheet.tokens.index(found[0])
    is_denied = any(each.word in _DENIALS or each.word.endswith("n't") for each in sheet.tokens[max(0, at - 3) : at])
    return [] if is_denied else found


def _has_type_for(value: Token, blank: Blank) -> bool:
    if "enum" in blank.schema or blank.type in ("object", "boolean"):
        return False
    if blank.is_number:
        return value.kind == "number" and (blank.type == "number" or "." not in value.text)
    return True


def _could_be(sheet: Sheet, value: Token, blank: Blank) -> bool:
    if not _has_type_for(value, blank):
        return False
    if wanted := _format_of(blank):
        return value.kind == wanted
    if blank.is_number:
        return sum(each.is_required and each.is_number for each in sheet.open_blanks) == 1
    return value.kind == "quoted" if sheet.writes else value.kind in ("quoted", "name", "word", "code", "email")


def _format_of(blank: Blank) -> str | None:
    hints = {*map(stem, blank.name), *map(stem, nouns(blank.schema.get("format", "")))}
    if re.search(r"\bdate\b|yyyy", blank.schema.get("description", "")[:60], re.IGNORECASE):
        hints.add("date")
    kinds = [kind for kind, names in _FORMATS.items() if hints.intersection(names)]
    return kinds[0] if kinds and blank.type in ("string", None) else None
