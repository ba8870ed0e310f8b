"""Matches a request's phrases to one tool's parameters. The rules for plain values are here, and the rest in `keys`."""

from dataclasses import replace
from typing import Any

from toolpath.planning.known import KnownValues
from toolpath.reading.rules import keys
from toolpath.reading.rules.parameters import Aliases, ToolParameter, tool_words
from toolpath.reading.rules.phrases import Phrase
from toolpath.reading.rules.state import ToolMatch
from toolpath.reading.rules.verbs import verbs_of_request
from toolpath.repair.prompt import format_of
from toolpath.search.clauses import Clause
from toolpath.search.synonyms import noun_meanings
from toolpath.search.tokens import NAMING, Token
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import STOP_WORDS, has_negation, nouns, stem, stems

_TEXTS = ("body", "text", "message", "content", "comment", "note")
_TITLES = ("name", "title", "topic", "summary", "subject", "label")
_SET_BY_VERB = {"rename": ("name", "title"), "set": ("value",), "change": ("value",), "update": ("value",)}
_STATES = {"close": "closed", "reopen": "open"}


def match_tool(request: Clause, tool: ToolSchema, known: KnownValues, aliases: Aliases) -> ToolMatch:
    """Runs the rules, the surest first. Each uses up the tokens that it reads, so later ones cannot take them."""
    match = ToolMatch(_retagged(request, tool), tool, aliases)
    _skip_known(match, known)
    keys.read_path_pair(match)  # "acme/website"
    keys.read_nouns(match)  # "order 12", "the last order"
    _read_labelled_values(match)  # "with color red", `post "Hello"`
    _read_state(match)  # "close", "archive"
    _read_enum_values(match)  # "express"
    _read_unlabelled_values(match)  # "on May 3, 2027"
    keys.read_bare_names(match)  # "Apollo"
    keys.read_parents(match)  # "Ada's"
    keys.read_pronouns(match)  # "my", "it"
    return match


def _retagged(request: Clause, tool: ToolSchema) -> Clause:
    """Returns the request with the tool's names ("Jira") and acronyms ("MFA") as words, and a new name as a value."""
    own, renames = tool_words(tool), verbs_of_request(request)[:1] == ["rename"]

    def retag(token: Token) -> Token:
        previous = "".join(request.prompt[: token.start].split()[-1:])
        if token.kind == "name" and previous not in NAMING:
            is_own = token.text.isalpha() and stem(token.text.lower()) in own
            if is_own or (token.text.isupper() and noun_meanings([token.text.lower()])):
                return replace(token, kind="plain")
        is_new_name = renames and previous == "to" and token is request.tokens[-1] and token.kind == "plain"
        return replace(token, kind="word") if is_new_name else token

    return replace(request, tokens=[*map(retag, request.tokens)], remarks=[*map(retag, request.remarks)])


def _skip_known(match: ToolMatch, known: KnownValues) -> None:
    """Leaves the values that the caller knows to the planner. In a write, only `entities` outrank the request."""
    for each in match.tool.metadata.api_contract.consumes:
        given = known.value_for(match.tool, each.name, each.field)
        if given and (given.origin == "entity" or match.tool.effect == "read"):
            match.arguments |= {own: [] for own in match.parameters if own.path.partition(".")[0] == each.name}
            text = str(given.value).casefold()
            match.used |= {token for token in match.request.tokens if token.is_value and token.text.casefold() == text}


def _read_labelled_values(match: ToolMatch) -> None:
    """Reads each value whose parameter is named beside it, or is implied by the verb."""
    for phrase in [each for each in match.free_phrases if each.values]:
        fitting = [each for each in match.unfilled if _has_type(match, each, phrase)]
        plain = [each for each in fitting if not each.entity]
        labels = [] if phrase.having(*NAMING) else [phrase.before[-2:], phrase.before[-1:], phrase.after[:1]]
        implied: tuple[str, ...] = ()
        if phrase.preposition == "to" and match.verbs and not phrase.words:  # "set its title to X", "rename it to X"
            implied, first = _SET_BY_VERB.get(match.verbs[0], ()), match.phrases[0]
            labels = [first.words] if implied and first in match.free_phrases and not first.values else []
        labelled = [
            (each, label)
            for label in filter(None, labels)
            for each in plain
            if stems(each.name) == {word.stem for word in label + phrase.having("number")}
        ]
        others = [each for each in plain if " ".join(nouns(each.name)) in implied] or _content(match, phrase, fitting)
        if labelled:
            match.fill_literally(labelled[0][0], phrase.values, labelled[0][1])
        elif others:
            match.fill_literally(others[0], phrase.values, [e for e in phrase.words if e.stem in stems(others[0].name)])


def _content(match: ToolMatch, phrase: Phrase, fitting: list[ToolParameter]) -> list[ToolParameter]:
    """Returns the parameters, best first, for the name or text of what a tool creates.

    `post "Hello"` and "add a Playtester role" give one. "Make Ada a Developer" does not.
    """
    kind, resource = phrase.values[0].kind, match.resource
    is_new = kind == "quoted" or phrase.having(*NAMING) or (phrase.words and phrase.having("a", "an", "new"))
    is_resource = not phrase.words or phrase.having(*_TEXTS) or any(e.stem in stems(resource) for e in phrase.words)
    is_text = kind in ("quoted", "name", "code", "word") and phrase.preposition in ("", ":", "with")
    if not (match.action in ("create", "execute") and is_new and is_resource and is_text):
        return []
    is_message = phrase.having(*_TEXTS, "saying") or {*nouns(resource)[-1:]} & {*_TEXTS}
    wanted = [*_TEXTS, *_TITLES] if is_message else [*_TITLES, *_TEXTS] if kind == "quoted" else _TITLES
    prefixes = stems(f"{resource} new display friendly")  # `display_name` and `branch_name` are its name too
    own = [each for each in fitting if nouns(each.noun) in ((), nouns(resource))]
    own = [each for each in own if stems(" ".join(nouns(each.name)[:-1])) <= prefixes]
    return [each for word in wanted for each in own if nouns(each.name)[-1:] == (word,)]


def _read_state(match: ToolMatch) -> None:
    """Reads the verb as a value: "close" as `state="closed"`, and "archive" as `archived=true`."""
    if not (match.writes and match.verbs):
        return
    state = stems(_STATES.get(match.verbs[0], match.verbs[0]))
    for each in match.unfilled:
        choices = each.choices or (_STATES.values() if each.name in ("state", "status") else ())
        is_flag = main_type(each.schema) == "boolean" and stems(each.name) == state
        values: list[Any] = [True] if is_flag else [choice for choice in choices if stems(choice) == state]
        if values and not each.is_list:
            match.arguments[each], match.state = values[:1], each
            return


def _read_enum_values(match: ToolMatch) -> None:
    """Reads enum values, except for a write's optional list, which mostly selects the fields of the reply."""
    for each in match.unfilled:
        found = [(tokens, choice) for choice in each.choices if (tokens := _tokens_of_choice(match, each, choice))]
        if found and not (match.writes and each.is_list and not each.is_required):
            tokens, choice = max(found, key=lambda pair: len(pair[0]))
            match.fill(each, [choice], tokens + [e for e in match.request.tokens if e.stem in stems(each.name)])


def _tokens_of_choice(match: ToolMatch, parameter: ToolParameter, choice: str) -> list[Token]:
    """Returns the tokens that spell an enum value, unless they are negated or only name the tool."""
    wanted, tokens = stems(choice), match.request.tokens
    found = [e for e in tokens if e not in match.used and e.word not in STOP_WORDS and stems(e.text) & wanted]
    names_tool = not parameter.is_required and wanted <= match.tool_words | {"all"}
    if names_tool or stems(" ".join(each.text for each in found)) != wanted:
        return []
    return [] if has_negation(" ".join(each.word for each in tokens[: tokens.index(found[0])][-3:])) else found


def _read_unlabelled_values(match: ToolMatch) -> None:
    """Gives a required parameter, or a search's text, the request's only value that could be it."""

    def could_be(value: Token, parameter: ToolParameter) -> bool:
        if parameter.is_number:
            return sum(each.is_required and each.is_number for each in match.unfilled) == 1
        if kind := format_of(parameter.name, parameter.schema):
            return value.kind == kind
        return value.kind == "quoted" if match.writes else value.kind not in ("number", "date", "url")

    for each in match.unfilled:
        if not each.entity and (each.is_required or (each.searches and not match.writes)):
            phrases = [phrase for phrase in match.free_phrases if phrase.values and _has_type(match, each, phrase)]
            phrases = [phrase for phrase in phrases if could_be(phrase.values[0], each)]
            phrases = [phrase for phrase in phrases if each.side and phrase.preposition == each.side] or phrases
            if len(phrases) == 1:
                match.fill_literally(each, phrases[0].values)


def _has_type(match: ToolMatch, parameter: ToolParameter, phrase: Phrase) -> bool:
    """Returns whether the phrase's value has the parameter's type. The 5 of "raise it by 5" is no new value."""
    value, kind = phrase.values[0], main_type(parameter.schema)
    if "enum" in parameter.schema or kind in ("object", "boolean") or (match.writes and phrase.preposition == "by"):
        return False
    return not parameter.is_number or (value.kind == "number" and (kind == "number" or "." not in value.text))
