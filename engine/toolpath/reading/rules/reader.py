"""One request, read as a call of one tool."""

from collections.abc import Mapping
from typing import Any

from toolpath.query.call import Call
from toolpath.reading.account import Account
from toolpath.reading.rules import keys, parents, values, verbs
from toolpath.reading.rules.blanks import Aliases, Blank
from toolpath.reading.rules.conditions import conditions_among
from toolpath.reading.rules.requests import Request
from toolpath.reading.rules.sheet import Several, Sheet
from toolpath.reading.rules.things import PRONOUNS, QUANTIFIERS
from toolpath.reading.rules.tokens import Token, phrases_of
from toolpath.reading.rules.vocabulary import PEOPLE, stems
from toolpath.search.mentions import NAMING
from toolpath.search.synonyms import noun_meanings
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import nouns, stem

# The only words that may go unused: none can narrow, deny or put off a request. All others must have a place.
_EMPTY = frozenset(
    """the a an to for of in on from into with at as by my our and 's please pls plz thanks thank you now id
    , : ( ) . - " '""".split()
) | set(NAMING)
# These too, except beside an "all", which they narrow: "all of her orders", "all orders by me".
_POINTING = PRONOUNS | {"me", "us", "new"}
# A tool's summary may have these too, and they still change what a request means.
_NARROWING = frozenset("all not no or if without only is was after before".split())
_NO_SUBJECTS = stems("detail information data item value record entry content object result")


def read(
    request: Request,
    tool: ToolSchema,
    given: Mapping[str, Any],
    *,
    has_earlier: bool = False,
    aliases: Aliases | None = None,
) -> Account:
    """`given` are the arguments that the caller knows, which the request's own words do not replace."""
    sheet = Sheet(request, tool, has_earlier=has_earlier, aliases=aliases)
    _leave_to_caller(sheet, given)
    keys.read_pair(sheet)
    keys.read_typed(sheet)
    values.read_named_values(sheet)
    state = values.read_state(sheet)
    values.read_choices(sheet)
    values.read_loose_values(sheet)
    keys.read_untyped(sheet)
    parents.read_parents(sheet)
    keys.read_pronouns(sheet)

    is_own_action = verbs.performs_action(request, tool) or (state is not None and verbs.only_updates(tool))
    settled = {*sheet.filled, *sheet.keys}
    unread, remarks = _unread(sheet, sheet.tokens), _unread(sheet, sheet.remarks)
    conditions = conditions_among(sheet, unread + remarks)
    # In "Ada is back, so add her", a write that has no place for Ada does not know whom it is for.
    points = sheet.writes and any(each.word in PRONOUNS for each in sheet.tokens)
    meant = [each.text for each in remarks if points and each.is_value]
    return Account(
        calls=_calls(sheet),
        is_ordered=verbs.is_called_by_name(request, tool) or (is_own_action and _says_its_subject(sheet, settled)),
        guesses_its_subject=not _says_its_subject(sheet, settled - sheet.guessed.keys()),
        values=[token.text for token in sheet.placed],
        unread=phrases_of(unread, sheet.tokens, request.prompt) + meant,
        unread_values=[token.text for token in unread + remarks if token.is_value],
        conditions=[
            phrase
            for part in (sheet.tokens, sheet.remarks)
            for phrase in phrases_of([each for each in part if each in conditions], part, request.prompt)
        ],
        remarks=phrases_of(remarks, sheet.remarks, request.prompt),
        doubts=_doubts(sheet, state),
        unspoken_keys=sum(each.is_needed for each in sheet.open_keys) + sum(key.is_bare for key in sheet.keys.values()),
        is_vague=sheet.is_vague,
        hedge=request.hedge,
    )


def _leave_to_caller(sheet: Sheet, given: Mapping[str, Any]) -> None:
    """The planner fills those arguments in. Where the request says the same value, that is accounted for."""
    sheet.filled = {blank: None for blank in sheet.blanks if blank.place[0] in given}
    known = {str(value).casefold() for value in given.values()}
    sheet.used |= {token for token in sheet.tokens if token.is_value and token.text.casefold() in known}


def _unread(sheet: Sheet, tokens: list[Token]) -> list[Token]:
    used = sheet.used | set(verbs.particles_of(sheet.request))
    is_for_all = any(key.thing.has(*QUANTIFIERS) and not key.refers_back for key in sheet.keys.values())
    empty = _EMPTY if is_for_all else _EMPTY | _POINTING
    return [each for each in tokens if each not in used and each.word not in empty and not _is_the_tools(sheet, each)]


def _is_the_tools(sheet: Sheet, token: Token) -> bool:
    if token.text == sheet.tool.name:
        return True
    if token.kind != "plain" or token.word in _NARROWING | _POINTING:
        return False
    meanings = [each[0] for each in noun_meanings([token.word])]
    return any(stem(word) in sheet.own_words for word in (token.word, *meanings))


def _says_its_subject(sheet: Sheet, blanks: set[Blank]) -> bool:
    """ "Delete product 3" does not ask to delete the product's image."""
    tool, subject = sheet.tool, stems(" ".join(nouns(sheet.resource)[-1:]))
    if tool.summary and not subject <= stems(f"{tool.name} {tool.summary}"):  # only its address has that word
        return True
    words = [each.word for each in sheet.tokens + sheet.remarks]
    meanings = [meaning for each in noun_meanings(words) for meaning in each]
    filled = [f"{blank.entity} {blank.place[-1]}" for blank in blanks]
    said = stems(
        " ".join([*words, *meanings, *filled, *sheet.verbs, *(each.removeprefix("un") for each in sheet.verbs)])
    )
    if any(blank.is_person for blank in blanks):
        said |= PEOPLE
    return subject <= said | _NO_SUBJECTS


def _doubts(sheet: Sheet, state: Blank | None) -> list[str]:
    """Two bare names may be the other way round. And "close the order on table 12" does not ask to set its table."""
    doubts = []
    if len(sheet.guessed) > 1:
        guesses = [f"“{name}” the {blank.entity}" for blank, name in sheet.guessed.items()]
        doubts.append(f"Is {', and '.join(guesses)}?")
    others = [blank.place[-1] for blank in sheet.written if not blank.is_required and blank is not state]
    if state and others and verbs.only_updates(sheet.tool):
        doubts.append(f"{sheet.tool.name} would also set {' and '.join(others)}. Go ahead?")
    return doubts


def _calls(sheet: Sheet) -> list[Call]:
    """One call, or one for each of several values."""
    variants: list[Json] = [{}]
    for blank, value in sheet.written.items():
        choices = value.values if isinstance(value, Several) else [value]
        variants = [_with(arguments, blank.place, choice) for arguments in variants for choice in choices]
    return [Call(name=sheet.tool.name, arguments=arguments) for arguments in variants]


def _with(arguments: Json, place: tuple[str, ...], value: Any) -> Json:
    inner = _with(arguments.get(place[0], {}), place[1:], value) if place[1:] else value
    return arguments | {place[0]: inner}
