"""Audits a match: whether the request asks for the tool, and which of its words no argument uses."""

from toolpath.reading.gate import Audit
from toolpath.reading.rules import verbs
from toolpath.reading.rules.keys import open_keys
from toolpath.reading.rules.parameters import PEOPLE, senses, with_synonyms
from toolpath.reading.rules.phrases import PARENT_PREPOSITIONS
from toolpath.reading.rules.state import ToolMatch
from toolpath.search.intent import intent_of
from toolpath.search.tokens import NAMING, PRONOUNS, QUANTIFIERS, Token
from toolpath.weights import reading as weights
from toolpath_ingest.text.names import typo_distance
from toolpath_ingest.text.words import STOP_WORDS, nouns, stem, stems, words

# The only words that a write may leave unused: none can narrow, negate or delay a request.
_FILLER = frozenset(
    """the a an to for of in on from into with at as by my our and 's please pls plz thanks thank you now id
    , : ( ) . - " '""".split()
).union(NAMING)
# These are filler too, except beside an "all", which they narrow: "all of her orders", "all orders by me".
_POINTERS = PRONOUNS | {"me", "us", "new"}
# A read may also leave the words that only make a sentence a question or a request.
_READ_FILLER = (STOP_WORDS - {"than"}).union(
    """i'm i'd i've i'll we're we'd we've you're whats am got want wants need needs like know see view show tell give
    get find list read fetch check look up out many much every each everything anything info information details detail
    data just right again thats exist exists anywhere hi hey hello ok okay being belong belongs defined sit sits sitting
    moment""".split()
)
# These change a request's meaning, even where the tool's summary has them too.
_NARROWING = frozenset("all not no or if without only is was after before".split())
# In a remark beside a command, one of these may retract it, delay it or only report it.
_HEDGES = frozenset(
    """if unless when whenever once until after before only not no never nor neither wait hold actually maybe perhaps
    might may suppose supposing hypothetically imagine pretend assume say says said saying wrote writes reads told
    example later tomorrow scratch skip forget ignore kidding joking whether should would except instead dont""".split()
)
_PLACES = ("from", "in", "on", "inside", "within", "under", "at")
_PARTICLES = frozenset("up down off out away on back rid".split())
_GENERIC_SUBJECTS = stems("detail information data item value record entry content object result")
_SIGNED_IN = stems("me my self myself current authenticated")


def audit_of(match: ToolMatch) -> Audit:
    request, unused, values = match.request, _unused(match), [token.text for token in match.placed]
    if not match.writes:
        return Audit(match.tool, True, request.quotes(_dropped_conditions(match, unused)), values=values)
    # A remark's words are minor, except for a name that a pronoun may mean: "Ada is back, so add her".
    minor = [each for each in unused if each in request.remarks and not (each.is_value and request.has_pronoun)]
    major = request.quotes(each for each in unused if each not in minor)
    hedges = hedges_in(request.remarks)
    return Audit(match.tool, is_requested(match), major, request.quotes(minor), values, _doubts(match), hedges)


def hedges_in(tokens: list[Token]) -> list[str]:
    return [each.text for each in tokens if each.word in _HEDGES or each.word.endswith("n't")]


def is_requested(match: ToolMatch) -> bool:
    """Returns whether the request names the tool, or else both its action and its subject."""
    if verbs.calls_by_name(match.request, match.tool):
        return True
    is_own_action = verbs.verb_fit(match.request, match.tool) or (match.state and verbs.only_updates(match.tool))
    return bool(is_own_action) and names_subject(match) and not _deletes_a_place(match)


def _deletes_a_place(match: ToolMatch) -> bool:
    """Returns whether a plain delete has only a place for its object: "delete it from volume 7" keeps the volume."""
    filled = [each.phrase for each in match.descriptions]
    first = next((each for each in match.phrases if each.words or each.values or each in filled), None)
    return "delete" in match.verbs[:2] and first is not None and first.preposition in _PLACES


def names_subject(match: ToolMatch, *, count_guesses: bool = True) -> bool:
    """Returns whether the request has a word or a key for the entity that the tool acts on."""
    tool, subject = match.tool, stems(" ".join(nouns(match.resource)[-1:]))
    if tool.summary and not subject <= stems(f"{tool.name} {tool.summary}"):  # only its URL has that word
        return True
    filled = [each for each in match.arguments if count_guesses or each not in match.guessed]
    named = with_synonyms([each.word for each in match.request.all_tokens])
    named += [*match.verbs, *(verb.removeprefix("un") for verb in match.verbs), *(f"{e.noun} {e.name}" for e in filled)]
    people = PEOPLE if any(each.is_person for each in filled) else ()
    return subject <= stems(" ".join(named)).union(_GENERIC_SUBJECTS, people)


def penalty(match: ToolMatch) -> float:
    """Returns what the tool's log-probability loses for unused words, and for keys that the request does not give."""
    unused, described = _unused(match), match.descriptions
    lacking = sum(each.is_needed_key for each in open_keys(match)) + sum(each.is_only_noun for each in described)
    wants_several = any(each.phrase.is_plural and not (each.name or each.parameter.is_list) for each in described)
    loss = weights.UNUSED_VALUE * sum(each.is_value for each in unused) + weights.MISSING_KEY * lacking
    loss += weights.GETS_ONLY_ONE * (wants_several and match.action == "get")
    if match.writes:
        return loss + weights.UNUSED_BY_WRITE * len(match.request.quotes({*unused} - {*match.request.remarks}))
    return loss + weights.UNUSED_BY_READ * len(_dropped_conditions(match, unused))


def _unused(match: ToolMatch) -> list[Token]:
    """Returns the tokens of the request and its remarks that are no argument, no filler, and no word of the tool."""
    request, pronouns = match.request, _unresolved_pronouns(match)
    is_phrasal = request.verb is not None and match.verbs[0] != request.verb.word  # "turn it off"
    particles = [each for each in request.tokens if is_phrasal and each.word in _PARTICLES][:1]
    is_for_all = any(each.phrase.having(*QUANTIFIERS) and not each.refers_back for each in match.descriptions)
    filler = _FILLER if is_for_all else _FILLER | _POINTERS

    def is_unused(token: Token) -> bool:
        if token in match.used or token in particles or token.word in filler or token.text == match.tool.name:
            return False
        if token.kind != "plain" or token.word in _NARROWING or token.word in _POINTERS:
            return True
        return match.tool_words.isdisjoint(senses(token.word))

    return [each for each in request.all_tokens if is_unused(each) or each in pronouns]


def _unresolved_pronouns(match: ToolMatch) -> list[Token]:
    """Returns the pronouns that narrow the call but fill no argument: "her last order", "remove the role from her"."""
    objects, owned = [], [each.phrase for each in match.descriptions if each.modifiers]
    if match.writes:
        prepositions = {*PARENT_PREPOSITIONS, "to", "into"} - {"for"}  # "for me" is only a courtesy
        objects = [each for each in match.free_phrases if each.preposition in prepositions and not each.values]
    elif not any(each.is_needed_key for each in match.parameters):  # else the planner takes an earlier key, or asks
        owned = match.free_phrases
    found = [token for each in objects for token in each.having("me", "us", *PRONOUNS)]
    found += [token for each in owned for token in each.having("her", "his", "their")]
    return [each for each in found if each in match.request.tokens]


def _dropped_conditions(match: ToolMatch, unused: list[Token]) -> list[Token]:
    """Returns the unused tokens that may narrow a read. Filler, typos and the fields of a single result do not."""
    request, tool, known, dropped = match.request, match.tool, match.tool_words, []
    if match.action in ("list", "search"):  # "my tickets", "new tickets" and "Overdue invoices" only look like filler
        described = [token for each in match.descriptions for token in each.phrase.tokens]
        narrowing = ("new",) if known & _SIGNED_IN else ("new", "my")
        dropped = [each for each in request.tokens if each.word in narrowing and each not in (*match.used, *described)]
        unused = [*unused, request.verb] if request.verb and not intent_of(request.text).reads else unused
    else:  # "the current total of order 12"
        known |= stems(" ".join(["current", *(each.path for each in tool.metadata.api_contract.produces)]))
    pronouns = _unresolved_pronouns(match)
    # A typo is for a word of the tool that the request lacks, and not a short one: "stale" is no typo for "sale".
    own = {*words(tool.name), *(each for each in words(tool.summary) if len(each) > 5)}
    lacking = [each for each in own if all(stem(each) != token.stem for token in request.tokens)]

    def narrows(token: Token) -> bool:
        if token.is_value or token.word in _NARROWING - _READ_FILLER or token in pronouns:
            return True
        is_typo = any(typo_distance(token.word, each) for each in lacking)
        return token.kind != "mark" and token.word not in _READ_FILLER and token.stem not in known and not is_typo

    return dropped + list(filter(narrows, unused))


def _doubts(match: ToolMatch) -> list[str]:
    """Returns the questions that a write must ask about the rules' guesses."""
    tool, doubts = match.tool, []
    # Two bare names may be the other way round, and in "delete order 7, Kettle" the tool may not be for orders at all.
    is_subject_guessed = (
        not names_subject(match, count_guesses=False) and sum(bool(e.entity) for e in match.arguments) > 1
    )
    if len(match.guessed) > 1 or (match.guessed and is_subject_guessed):
        doubts.append(f"Is {', and '.join(f'“{name}” the {key.noun}' for key, name in match.guessed.items())}?")
    options = [e.name for e, values in match.arguments.items() if values and not e.is_required and e is not match.state]
    if match.state and options and verbs.only_updates(tool):  # "close the order on table 12" does not set its table
        doubts.append(f"{tool.name} would also set {' and '.join(options)}. Go ahead?")
    if verbs.verb_fit(match.request, tool) == "near" and not match.state:
        doubts.append(f"Does “{match.request.body[0].text}” mean {tool.name}, which writes?")
    return doubts
