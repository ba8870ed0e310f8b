"""One request, read as a call of one tool."""

from collections.abc import Mapping
from typing import Any

from toolpath.calls.call import Call
from toolpath.reading.account import Account
from toolpath.reading.rules import values, verbs
from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.keys import Keys
from toolpath.reading.rules.requests import Request
from toolpath.reading.rules.sheet import Several, Sheet
from toolpath.reading.rules.things import NAMING
from toolpath.reading.rules.tokens import Token, phrases_of
from toolpath.reading.synonyms import noun_meanings
from toolpath.reading.vocabulary import PEOPLE, PLAIN_WORDS, stems
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import nouns, stem

# The only words that may go unused: none can narrow, deny or put off a request. All others must have a place.
_EMPTY = frozenset(
    """the a an to for of in on from into with at as by it its this that me us my our his her their them and 's please
    pls plz thanks thank you now new , : ( ) . - " ' id""".split()
) | set(NAMING)
# A tool's summary may have these too, and they still change what a request means.
_NARROWING = frozenset("all not no or if without only is was after before".split())


def read(request: Request, tool: ToolSchema, given: Mapping[str, Any], *, has_earlier: bool) -> Account:
    """`given` are the arguments that the caller knows, which the request's own words do not replace."""
    sheet = Sheet(request, tool)
    for blank in sheet.blanks:
        if blank.place[0] in given:
            _leave_to_caller(sheet, blank, given[blank.place[0]])
    keys = Keys(sheet, has_earlier)
    keys.read_typed()
    values.read_named_values(sheet)
    sets_state = values.read_choices(sheet)
    values.read_loose_values(sheet, is_last_turn=False)
    keys.read_untyped()
    values.read_loose_values(sheet, is_last_turn=True)
    keys.finish()
    is_own_deed = verbs.does_the_deed(request, tool) or (sets_state and verbs.may_set_a_state(tool))
    unread = _unread(sheet, sheet.tokens)
    return Account(
        calls=_calls(sheet, given),
        is_ordered=verbs.is_called_by_name(request, tool) or (is_own_deed and _says_its_subject(sheet)),
        values=[token.text for token in sheet.placed],
        unread=phrases_of(unread, sheet.tokens, request.prompt),
        unread_values=[token.text for token in unread + _unread(sheet, sheet.remarks) if token.is_value],
        remarks=phrases_of(_unread(sheet, sheet.remarks), sheet.remarks, request.prompt),
        is_vague=sheet.is_vague,
        hedge=request.hedge,
    )


def _leave_to_caller(sheet: Sheet, blank: Blank, value: Any) -> None:
    sheet.fill(blank, None)
    sheet.used |= {each for each in sheet.tokens if each.is_value and each.text.casefold() == str(value).casefold()}


def _unread(sheet: Sheet, tokens: list[Token]) -> list[Token]:
    used = sheet.used | set(verbs.particles_of(sheet.request))
    return [token for token in tokens if token not in used and not _is_said_by_tool(sheet, token)]


def _is_said_by_tool(sheet: Sheet, token: Token) -> bool:
    if token.text == sheet.tool.name or token.word in _EMPTY:
        return True
    if token.kind != "plain" or token.word in _NARROWING:
        return False
    meanings = [meaning for each in noun_meanings([token.word]) for meaning in each[:1]]
    return any(stem(word) in sheet.own_words for word in (token.word, *meanings))


def _says_its_subject(sheet: Sheet) -> bool:
    """ "Delete product 3" does not ask to delete the product's image."""
    about = sheet.tool.metadata.ai_metadata
    subject = stem(nouns(about.resource)[-1]) if nouns(about.resource) else ""
    tokens = [each for each in sheet.tokens + sheet.remarks if not each.is_value]
    meanings = [meaning for each in noun_meanings([token.word for token in tokens]) for meaning in each]
    filled = [f"{blank.entity} {blank.place[-1]}" for blank in sheet.filled]
    said = stems(" ".join([*(token.word for token in tokens), *meanings, *sheet.verbs, *filled]))
    if any(blank.is_person for blank in sheet.filled):
        said |= PEOPLE
    if sheet.verbs[:1] == [f"un{subject}"]:
        return True
    is_only_in_address = subject not in stems(f"{sheet.tool.name} {sheet.tool.summary}") and sheet.tool.summary != ""
    return not subject or is_only_in_address or subject in said | PLAIN_WORDS


def _calls(sheet: Sheet, given: Mapping[str, Any]) -> list[Call]:
    """One call, or one for each of several values."""
    variants: list[Json] = [{}]
    for blank, value in sheet.filled.items():
        if blank.place[0] not in given:
            choices = value.values if isinstance(value, Several) else [value]
            variants = [_with(arguments, blank.place, choice) for arguments in variants for choice in choices]
    return [Call(name=sheet.tool.name, arguments=arguments) for arguments in variants]


def _with(arguments: Json, place: tuple[str, ...], value: Any) -> Json:
    inner = _with(arguments.get(place[0], {}), place[1:], value) if place[1:] else value
    return arguments | {place[0]: inner}
