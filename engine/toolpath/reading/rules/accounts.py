"""A filled sheet held against its request: whether that orders the call, and which of its words have no place."""

from toolpath.reading.gate import Account, changes_data
from toolpath.reading.rules import verbs
from toolpath.reading.rules.requests import hedges_in
from toolpath.reading.rules.sheet import Sheet
from toolpath.reading.rules.things import PRONOUNS, QUANTIFIERS
from toolpath.reading.rules.tokens import Token, phrases_of
from toolpath.reading.rules.vocabulary import PEOPLE, meanings, stems
from toolpath.search.intent import intent_of
from toolpath.search.mentions import NAMING
from toolpath.weights import reading as weights
from toolpath_ingest.text.names import typo_distance
from toolpath_ingest.text.words import STOP_WORDS, nouns, stem

# The only words that a write may leave unused: none can narrow, deny or put off a request.
_EMPTY = frozenset(
    """the a an to for of in on from into with at as by my our and 's please pls plz thanks thank you now id
    , : ( ) . - " '""".split()
) | set(NAMING)
# These too, except beside an "all", which they narrow: "all of her orders", "all orders by me".
_POINTING = PRONOUNS | {"me", "us", "new"}
# A read may also leave those that only make a sentence a question or a request.
_ASKING = (STOP_WORDS - {"than"}) | frozenset(
    """i'm i'd i've i'll we're we'd we've you're whats am got want wants need needs like know see view show tell give
    get find list read fetch check look up out many much every each everything anything info information details detail
    data just right again thats exist exists anywhere hi hey hello ok okay being belong belongs defined sit sits sitting
    moment""".split()
)
# A tool's summary may have these too, and they still change what a request means.
_NARROWING = frozenset("all not no or if without only is was after before".split())
_NO_SUBJECTS = stems("detail information data item value record entry content object result")


def account_of(sheet: Sheet) -> Account:
    request, (unread, remarks) = sheet.request, _unread(sheet)
    values = [token.text for token in sheet.placed]
    if not changes_data(sheet.tool):
        return Account(sheet.tool, sheet.calls(), True, _conditions(sheet, unread + remarks), values=values)
    # In "Ada is back, so add her", a write that has no place for Ada does not know whom it is for.
    meant = [each.text for each in remarks if each.is_value and any(other.word in PRONOUNS for other in sheet.tokens)]
    return Account(
        sheet.tool,
        sheet.calls(),
        is_ordered(sheet),
        unread=phrases_of(unread, sheet.tokens, request.prompt) + meant,
        asides=phrases_of(remarks, sheet.remarks, request.prompt),
        values=values,
        doubts=_doubts(sheet),
        hedges=hedges_in(request.remarks),
    )


def is_ordered(sheet: Sheet) -> bool:
    """Whether the request names the tool, or else both its action and its subject."""
    request, tool = sheet.request, sheet.tool
    is_own_action = verbs.performs_action(request, tool) or (sheet.state is not None and verbs.only_updates(tool))
    return verbs.is_called_by_name(request, tool) or (is_own_action and says_subject(sheet))


def says_subject(sheet: Sheet, *, by_guess: bool = True) -> bool:
    """ "Delete product 3" does not ask to delete the product's image. `by_guess` counts a name that has no noun."""
    tool, subject = sheet.tool, stems(" ".join(nouns(sheet.resource)[-1:]))
    if tool.summary and not subject <= stems(f"{tool.name} {tool.summary}"):  # only its address has that word
        return True
    blanks = [blank for blank in [*sheet.filled, *sheet.keys] if by_guess or blank not in sheet.guessed]
    words = [each.word for each in sheet.tokens + sheet.remarks]
    words += [*meanings(words), *sheet.verbs, *(each.removeprefix("un") for each in sheet.verbs)]
    said = stems(" ".join([*words, *(f"{blank.entity} {blank.place[-1]}" for blank in blanks)]))
    return subject <= said | _NO_SUBJECTS | (PEOPLE if any(blank.is_person for blank in blanks) else frozenset())


def misfit_of(sheet: Sheet) -> float:
    """What the tool loses of its log-probability, for all that it and the request do not have in common."""
    unread, remarks = _unread(sheet)
    unspoken = sum(each.is_needed for each in sheet.open_keys) + sum(key.is_bare for key in sheet.keys.values())
    loss = weights.UNREAD_VALUE * sum(each.is_value for each in unread + remarks)
    loss += weights.VAGUE * sheet.is_vague + weights.UNSPOKEN_KEY * unspoken
    if changes_data(sheet.tool):
        return loss + weights.UNREAD_BY_WRITE * len(phrases_of(unread, sheet.tokens, sheet.request.prompt))
    return loss + weights.UNREAD_BY_READ * len(" ".join(_conditions(sheet, unread + remarks)).split())


def _unread(sheet: Sheet) -> tuple[list[Token], list[Token]]:
    """The tokens that have no place: those of the request itself, and those of its remarks."""
    used = sheet.used | set(verbs.particles_of(sheet.request))
    is_for_all = any(key.thing.has(*QUANTIFIERS) and not key.refers_back for key in sheet.keys.values())
    empty = _EMPTY if is_for_all else _EMPTY | _POINTING

    def is_unread(token: Token) -> bool:
        if token in used or token.word in empty or token.text == sheet.tool.name:
            return False
        if token.kind != "plain" or token.word in _NARROWING or token.word in _POINTING:
            return True
        return sheet.own_words.isdisjoint(map(stem, [token.word, *meanings([token.word])[:1]]))

    return list(filter(is_unread, sheet.tokens)), list(filter(is_unread, sheet.remarks))


def _conditions(sheet: Sheet, unread: list[Token]) -> list[str]:
    """The phrases that may narrow a read. Filler, a typo of the tool's words and a single result's fields do not."""
    request, known = sheet.request, sheet.own_words
    if sheet.action in ("list", "search"):  # "new tickets" and "Overdue invoices" pass for filler and a verb
        unread = [*unread, *(each for each in sheet.tokens if each.word == "new" and each not in sheet.used)]
        unread += [request.verb] if request.verb and not intent_of(request.text).reads else []
    else:  # "the current total of order 12"
        known |= stems(" ".join(["current", *(each.path for each in sheet.tool.metadata.api_contract.produces)]))

    def narrows(token: Token) -> bool:
        if token.is_value or token.word in _NARROWING - _ASKING:
            return True
        is_known = token.stem in known or any(typo_distance(token.word, each) for each in sheet.named_words)
        return token.kind != "mark" and token.word not in _ASKING and not is_known

    left = set(filter(narrows, unread))
    parts = (sheet.tokens, sheet.remarks)
    return [phrase for part in parts for phrase in phrases_of([e for e in part if e in left], part, request.prompt)]


def _doubts(sheet: Sheet) -> list[str]:
    """Two bare names may be the other way round. And "close the order on table 12" does not ask to set its table."""
    doubts = []
    if len(sheet.guessed) > 1:
        guesses = [f"“{name}” the {blank.entity}" for blank, name in sheet.guessed.items()]
        doubts.append(f"Is {', and '.join(guesses)}?")
    others = [blank.place[-1] for blank in sheet.written if not blank.is_required and blank is not sheet.state]
    if sheet.state and others and verbs.only_updates(sheet.tool):
        doubts.append(f"{sheet.tool.name} would also set {' and '.join(others)}. Go ahead?")
    return doubts
