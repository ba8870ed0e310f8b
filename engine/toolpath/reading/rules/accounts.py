"""A match held against its request: whether that orders the call, and which of its words have no place."""

from toolpath.reading.gate import Account, changes_data
from toolpath.reading.rules import verbs
from toolpath.reading.rules.matching import ToolMatch
from toolpath.reading.rules.parameters import PEOPLE, senses, stems, with_meanings
from toolpath.reading.rules.phrases import LINKS, PRONOUNS, QUANTIFIERS, Token
from toolpath.reading.rules.requests import hedges_in
from toolpath.search.intent import intent_of
from toolpath.search.mentions import NAMING
from toolpath.weights import reading as weights
from toolpath_ingest.text.names import typo_distance
from toolpath_ingest.text.words import STOP_WORDS, nouns, stem, words

# The only words that a write may leave unused: none can narrow, deny or put off a request.
_EMPTY = frozenset(
    """the a an to for of in on from into with at as by my our and 's please pls plz thanks thank you now id
    , : ( ) . - " '""".split()
).union(NAMING)
# These too, except beside an "all", which they narrow: "all of her orders", "all orders by me".
_POINTING = PRONOUNS | {"me", "us", "new"}
# A read may also leave those that only make a sentence a question or a request.
_ASKING = (STOP_WORDS - {"than"}).union(
    """i'm i'd i've i'll we're we'd we've you're whats am got want wants need needs like know see view show tell give
    get find list read fetch check look up out many much every each everything anything info information details detail
    data just right again thats exist exists anywhere hi hey hello ok okay being belong belongs defined sit sits sitting
    moment""".split()
)
# A tool's summary may have these too, and they still change what a request means.
_NARROWING = frozenset("all not no or if without only is was after before".split())
_PARTICLES = frozenset("up down off out away on back rid".split())
_NO_SUBJECTS = stems("detail information data item value record entry content object result")
_SIGNED_IN = stems("me my self myself current authenticated")


def account_of(match: ToolMatch) -> Account:
    request, unread, values = match.request, _unread(match), [token.text for token in match.placed]
    if not changes_data(match.tool):
        return Account(match.tool, True, request.quotes(_conditions(match, unread)), values=values)
    # In "Ada is back, so add her", a write that has no place for Ada does not know whom it is for.
    has_pronoun = any(each.word in PRONOUNS for each in request.tokens)
    asides = [each for each in unread if each in request.remarks and not (each.is_value and has_pronoun)]
    own = request.quotes(each for each in unread if each not in asides)
    return Account(
        match.tool, is_ordered(match), own, request.quotes(asides), values, _doubts(match), hedges_in(request.remarks)
    )


def is_ordered(match: ToolMatch) -> bool:
    """Whether the request names the tool, or else both its action and its subject."""
    is_own_action = verbs.verb_fit(match.request, match.tool) or (match.state and verbs.only_updates(match.tool))
    return verbs.calls_by_name(match.request, match.tool) or (bool(is_own_action) and says_subject(match))


def says_subject(match: ToolMatch, *, by_guess: bool = True) -> bool:
    """Whether the request names what the tool acts on. `by_guess` counts a name that has no noun."""
    tool, subject = match.tool, stems(" ".join(nouns(match.about.resource)[-1:]))
    if tool.summary and not subject <= stems(f"{tool.name} {tool.summary}"):  # only its address has that word
        return True
    filled = [each for each in match.values if by_guess or each not in match.guessed]
    said = with_meanings([each.word for each in match.request.tokens + match.request.remarks])
    said += [*match.verbs, *(verb.removeprefix("un") for verb in match.verbs), *(f"{e.noun} {e.name}" for e in filled)]
    return subject <= stems(" ".join(said)).union(
        _NO_SUBJECTS, PEOPLE if any(each.is_person for each in filled) else ()
    )


def misfit_of(match: ToolMatch) -> float:
    """What the tool loses of its log-probability, for all that it and the request do not have in common."""
    unread, keys = _unread(match), match.descriptions
    unspoken = sum(each.is_needed for each in match.open_keys) + sum(each.is_bare for each in keys)
    is_vague = match.about.action == "get" and any(
        e.phrase.is_plural and not (e.name or e.parameter.is_list) for e in keys
    )
    loss = weights.UNREAD_VALUE * sum(each.is_value for each in unread)
    loss += weights.VAGUE * is_vague + weights.UNSPOKEN_KEY * unspoken
    if changes_data(match.tool):
        return loss + weights.UNREAD_BY_WRITE * len(match.request.quotes({*unread} - {*match.request.remarks}))
    return loss + weights.UNREAD_BY_READ * len(_conditions(match, unread))


def _unread(match: ToolMatch) -> list[Token]:
    """The tokens that have no place, in the request and in its remarks."""
    request = match.request
    is_phrasal = request.verb is not None and match.verbs[0] != request.verb.word  # "turn it off"
    particles = [each for each in request.tokens if is_phrasal and each.word in _PARTICLES][:1]
    is_for_all = any(each.phrase.saying(*QUANTIFIERS) and not each.refers_back for each in match.descriptions)
    empty = _EMPTY if is_for_all else _EMPTY | _POINTING

    def is_unread(token: Token) -> bool:
        if token in match.used or token in particles or token.word in empty or token.text == match.tool.name:
            return False
        if token.kind != "plain" or token.word in _NARROWING or token.word in _POINTING:
            return True
        return match.own_words.isdisjoint(senses(token.word))

    strays = _stray_pronouns(match)
    return [each for each in request.tokens + request.remarks if is_unread(each) or each in strays]


def _stray_pronouns(match: ToolMatch) -> list[Token]:
    """Those that narrow a call and stand for nothing in it: "her last order", "remove the role from her"."""
    owned = [each.phrase for each in match.descriptions if each.modifiers]
    if changes_data(match.tool):  # "for me" is only a courtesy
        linked = [each for each in match.free if each.link in {*LINKS, "to", "into"} - {"for"} and not each.values]
    else:  # where a key is needed, the planner takes the earlier request's, or asks
        linked, owned = [], owned if any(each.is_needed for each in match.parameters) else match.free
    strays = [token for each in linked for token in each.saying("me", "us", *PRONOUNS)]
    strays += [token for each in owned for token in each.saying("her", "his", "their")]
    return [each for each in strays if each in match.request.tokens]


def _conditions(match: ToolMatch, unread: list[Token]) -> list[Token]:
    """Those that may narrow a read. Filler, a typo of the tool's words and a single result's fields do not."""
    request, tool, known, narrowing = match.request, match.tool, match.own_words, []
    if match.about.action in ("list", "search"):  # "my tickets", "new tickets" and "Overdue invoices" look like filler
        described = [token for each in match.descriptions for token in each.phrase.tokens]
        filler = ("new",) if known & _SIGNED_IN else ("new", "my")
        narrowing = [each for each in request.tokens if each.word in filler and each not in (*match.used, *described)]
        unread = [*unread, request.verb] if request.verb and not intent_of(request.text).reads else unread
    else:  # "the current total of order 12"
        known |= stems(" ".join(["current", *(each.path for each in tool.metadata.api_contract.produces)]))
    strays = _stray_pronouns(match)
    # A short word is one letter from many others, as "sale" is from "stale".
    spelled = {*words(tool.name), *(each for each in words(tool.summary) if len(each) > 5)}
    unsaid = [each for each in spelled if all(stem(each) != token.stem for token in request.tokens)]

    def narrows(token: Token) -> bool:
        if token.is_value or token.word in _NARROWING - _ASKING or token in strays:
            return True
        is_typo = any(typo_distance(token.word, each) for each in unsaid)
        return token.kind != "mark" and token.word not in _ASKING and token.stem not in known and not is_typo

    return narrowing + list(filter(narrows, unread))


def _doubts(match: ToolMatch) -> list[str]:
    """Two bare names may be the other way round. And "close the order on table 12" does not ask to set its table."""
    tool, doubts = match.tool, []
    if len(match.guessed) > 1:
        doubts.append(f"Is {', and '.join(f'“{name}” the {key.noun}' for key, name in match.guessed.items())}?")
    others = [
        each.name
        for each, values in match.values.items()
        if values and not each.is_required and each is not match.state
    ]
    if match.state and others and verbs.only_updates(tool):
        doubts.append(f"{tool.name} would also set {' and '.join(others)}. Go ahead?")
    if verbs.verb_fit(match.request, tool) == "near" and not match.state:
        doubts.append(f"Does “{match.request.body[0].text}” mean {tool.name}, which writes?")
    return doubts
