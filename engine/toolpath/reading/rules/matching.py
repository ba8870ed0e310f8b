"""Matches a request's phrases to one tool's parameters. Each rule uses up the tokens that it reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.planning.known import KnownValues
from toolpath.query.finds import Where
from toolpath.query.references import literal
from toolpath.reading.rules.parameters import (
    PEOPLE,
    Aliases,
    ToolParameter,
    own_words,
    parameters_of,
    stems,
    with_meanings,
)
from toolpath.reading.rules.phrases import (
    INTRODUCING,
    LINKS,
    QUANTIFIERS,
    Phrase,
    Token,
    number_in,
    phrases_in,
)
from toolpath.reading.rules.requests import Clause
from toolpath.reading.rules.verbs import only_updates, verbs_said
from toolpath.repair.prompt import format_of
from toolpath.search.mentions import NAMING, ORDINALS
from toolpath.search.synonyms import noun_meanings
from toolpath_ingest.inference.lexicon import HANDLE_WORDS
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import STOP_WORDS, nouns, stem

_TEXTS = ("body", "text", "message", "content", "comment", "note")
_TITLES = ("name", "title", "topic", "summary", "subject", "label")
_SET_BY_VERB = {"rename": ("name", "title"), "set": ("value",), "change": ("value",), "update": ("value",)}
_STATES = {"close": "closed", "reopen": "open"}
_SHORTEST_BARE_ID = 7  # digits; a shorter number with no noun beside it is as likely a count or a year


@dataclass(eq=False)
class Description:
    """What a request says of the thing that a parameter identifies, before it is held against the map."""

    parameter: ToolParameter
    phrase: Phrase = field(default_factory=Phrase)
    name: Token | None = None
    is_guessed: bool = False  # no noun says what the name is of
    modifiers: list[str] = field(default_factory=list)  # "second", "cheapest", "open"
    comparisons: list[Where] = field(default_factory=list)
    parent: Phrase | None = None
    role: str = ""  # the "author" of "the author of Low Tide"
    is_me: bool = False
    refers_back: bool = False  # "it", "that order"

    @property
    def is_bare(self) -> bool:
        """Whether nothing but its noun is said."""
        return not (self.name or self.modifiers or self.comparisons or self.parent or self.is_me or self.refers_back)


class ToolMatch:
    """One request, read as a call of one tool."""

    def __init__(
        self, request: Clause, tool: ToolSchema, known: KnownValues, aliases: Aliases, *, has_earlier: bool = False
    ) -> None:
        self.tool, self.about, self.writes = tool, tool.metadata.ai_metadata, tool.effect == "write"
        self.verbs = verbs_said(request)
        self.parameters = parameters_of(tool, aliases)
        self.own_words = own_words(tool)
        tokens, remarks = (
            [self._as_read(request, each) for each in part] for part in (request.tokens, request.remarks)
        )
        self.request = request = replace(request, tokens=tokens, remarks=remarks)
        self.values: dict[ToolParameter, list[Any]] = {}  # literals or Descriptions, and none if the caller knows it
        self.used = {each for each in tokens if each not in request.body or each is request.verb}
        self.placed: list[Token] = []  # the values that the plan must hold in the end
        self.guessed: dict[ToolParameter, str] = {}  # the names with no noun to say which key they are
        self.state: ToolParameter | None = None  # the one that the verb gives
        self._has_earlier = has_earlier
        self._comparisons = request.comparisons()
        aside = self.used.union(*self._comparisons.values())
        self._phrases = phrases_in([each for each in tokens if each not in aside]) + phrases_in(remarks)
        self._read_known(known)  # the surest rules come first
        self._read_pair()
        self._read_keys_by_noun()
        self._read_named_values()
        self._read_state()
        self._read_choices()
        self._read_loose_values()
        self._read_bare_names()
        self._read_parents()
        self._read_pronouns()

    @property
    def descriptions(self) -> list[Description]:
        return [each for values in self.values.values() for each in values if isinstance(each, Description)]

    @property
    def open_keys(self) -> list[ToolParameter]:
        """An optional key is closed by another of the same entity. What a tool makes has no key yet."""
        taken = {(each.entity, each.side) for each in self.values}
        makes = self.about.action == "create" and not self.tool.operation.endswith("}")

        def is_open(key: ToolParameter) -> bool:
            is_made = makes and nouns(key.noun)[-1:] == nouns(self.about.resource)[-1:] and not key.is_list
            if is_made and (key.field == "name" or not key.is_required):
                return False
            return key.is_needed or (key.entity, key.side) not in taken

        return [each for each in self._open if each.entity and is_open(each)]

    @property
    def _open(self) -> list[ToolParameter]:
        return [each for each in self.parameters if each not in self.values]

    @property
    def free(self) -> list[Phrase]:
        """The phrases that no argument stands for yet."""
        taken = [each.phrase for each in self.descriptions]
        return [each for each in self._phrases if each not in taken and self.used.isdisjoint(each.tokens)]

    def _read_known(self, known: KnownValues) -> None:
        """What the caller knows is left to the planner. Only `entities` outrank the words of an order."""
        for each in self.tool.metadata.api_contract.consumes:
            given = known.value_for(self.tool, each.name, each.field)
            if given and (given.origin == "entity" or self.tool.effect == "read"):
                self.values |= {own: [] for own in self.parameters if own.path.partition(".")[0] == each.name}
                text = str(given.value).casefold()
                self.used |= {each for each in self.request.tokens if each.is_value and each.text.casefold() == text}

    def _read_pair(self) -> None:
        """`acme/website` fills `/{owner}/{repo}`."""
        pair = re.search(r"/\{([^}]+)\}/\{([^}]+)\}", self.tool.operation)
        parameters = [each for each in self._open if pair and each.path in pair.groups()]
        phrases = [each for each in self.free if each.values and re.fullmatch(r"[\w.-]+/[\w.-]+", each.values[0].text)]
        if len(parameters) == 2 and phrases:
            value = min(phrases, key=lambda phrase: len(phrase.words)).values[0]  # and not "the fix/typo branch"
            self.used.add(value)
            self.values |= {each: [part] for each, part in zip(parameters, value.text.split("/"), strict=True)}

    def _read_keys_by_noun(self) -> None:
        """A noun says which key it is: "order 12", "the Finance group", "the last order"."""
        for key in sorted(self.open_keys, key=lambda key: (not key.is_required, key.is_qualifier)):
            found = [(phrase, noun) for phrase in self.free if (noun := _noun_for(phrase, key))]
            found.sort(key=lambda pair: (not pair[0].values, pair[0].link != key.side, bool(pair[0].saying("a", "an"))))
            for phrase, noun in found[:1] if key in self.open_keys else ():
                says_which = phrase.values or (not noun.is_plural and (phrase.words[1:] or phrase.saying("the")))
                if key.is_required or says_which:
                    self._read_key(key, phrase, noun)

    def _read_key(self, key: ToolParameter, phrase: Phrase, noun: Token) -> None:
        introducing = phrase.saying(*INTRODUCING) + [each for each in phrase.saying("no") if each not in phrase.words]
        self._use([noun, *introducing, *(each for each in phrase.words if each.stem in stems(key.noun))])
        has_parent = any(each.is_needed and each.entity != key.entity for each in self.parameters)
        is_position = key.field == "number" or (has_parent and key.field.endswith("number"))
        if names := phrase.values or phrase.plain_name(noun):
            self._name(key, phrase, names)
        elif is_position and not self.writes and (ordinals := phrase.saying(*ORDINALS)):  # "the second chapter"
            self._fill(key, [ORDINALS.index(ordinals[0].word) + 1], ordinals[:1])
        elif not (phrase.is_pronoun and self._has_earlier):
            modifiers = [each for each in phrase.before[: phrase.before.index(noun)] if each not in self.used]
            compared = {where: own for where, own in self._comparisons.items() if self.used.isdisjoint(own)}
            every = phrase.saying(*QUANTIFIERS)
            # A word of the tool's own, as in "the last Zoom meeting", describes nothing, unless it narrows an "all".
            words = [each.word for each in modifiers if every or each.stem not in self.own_words]
            said = Description(key, phrase, modifiers=words, comparisons=[*compared])
            self._fill(key, [said], [*modifiers, *every, *(each for own in compared.values() for each in own)])
        elif phrase.saying("this", "that", "these", "those"):
            self._fill(key, [Description(key, phrase, refers_back=True)])

    def _read_named_values(self) -> None:
        """Read "with color #ff0000", "6 replicas", "set its title to X", and the name or text of what is made."""
        for phrase in [each for each in self.free if each.values]:
            fitting = [each for each in self._open if self._can_take(each, phrase)]
            plain = [each for each in fitting if not each.entity]
            names = [] if phrase.saying(*NAMING) else [phrase.before[-2:], phrase.before[-1:], phrase.after[:1]]
            implied: tuple[str, ...] = ()
            if phrase.link == "to" and self.verbs and not phrase.words:
                implied = _SET_BY_VERB.get(self.verbs[0], ())
                names = [each.words for each in self._phrases[:1] if implied and each in self.free and not each.values]
            found = [
                (each, words)
                for words in filter(None, names)
                for each in plain
                if stems(each.name) == {word.stem for word in words + phrase.saying("number")}
            ]
            others = [each for each in plain if " ".join(nouns(each.name)) in implied] or self._content(phrase, fitting)
            found += [(each, [word for word in phrase.words if word.stem in stems(each.name)]) for each in others]
            for parameter, words in found[:1]:
                self._give(parameter, phrase.values, words)

    def _content(self, phrase: Phrase, fitting: list[ToolParameter]) -> list[ToolParameter]:
        """Where the value of `post "Hello"` or "add a Playtester role" goes. "Make Ada a Developer" has none."""
        kind, made = phrase.values[0].kind, self.about.resource
        is_new = kind == "quoted" or phrase.saying(*NAMING) or (phrase.words and phrase.saying("a", "an", "new"))
        is_made = not phrase.words or phrase.saying(*_TEXTS) or any(each.stem in stems(made) for each in phrase.words)
        is_text = kind in ("quoted", "name", "code", "word") and phrase.link in ("", ":", "with")
        if not (self.about.action in ("create", "execute") and is_new and is_made and is_text):
            return []
        is_message = phrase.saying(*_TEXTS, "saying") or {*nouns(made)[-1:]} & {*_TEXTS}
        wanted = [*_TEXTS, *_TITLES] if is_message else [*_TITLES, *_TEXTS] if kind == "quoted" else _TITLES
        subject = stems(f"{made} new display friendly")  # `display_name` and `branch_name` are its name too
        own = [each for each in fitting if nouns(each.noun) in ((), nouns(made))]
        own = [each for each in own if stems(" ".join(nouns(each.name)[:-1])) <= subject]
        return [each for word in wanted for each in own if nouns(each.name)[-1:] == (word,)]

    def _read_state(self) -> None:
        """The argument that the verb gives, as "close" gives the state "closed", and "archive" the flag `archived`."""
        state = stems(_STATES.get(self.verbs[0], self.verbs[0])) if self.writes and self.verbs else None
        for each in self._open:
            choices = each.choices or (_STATES.values() if each.name in ("state", "status") else ())
            is_flag = main_type(each.schema) == "boolean" and stems(each.name) == state
            values: list[Any] = [True] if is_flag else [choice for choice in choices if stems(choice) == state]
            if values and not each.is_list and not self.state:
                self.values[each], self.state = values[:1], each

    def _read_choices(self) -> None:
        """An enum's value that the request says. An optional list on a write mostly picks the fields of its reply."""
        for each in self._open:
            said = [(tokens, choice) for choice in each.choices if (tokens := self._spelling(choice, each))]
            if said and not (self.writes and each.is_list and not each.is_required):
                tokens, choice = max(said, key=lambda pair: len(pair[0]))
                self._fill(each, [choice], tokens + [t for t in self.request.tokens if t.stem in stems(each.name)])

    def _spelling(self, choice: str, parameter: ToolParameter) -> list[Token]:
        """The tokens that spell a choice, unless they are denied, or are only the tool's own words."""
        wanted, tokens = stems(choice), self.request.tokens
        found = [e for e in tokens if e not in self.used and e.word not in STOP_WORDS and stems(e.text) & wanted]
        is_own = not parameter.is_required and wanted <= self.own_words | {"all"}
        if is_own or stems(" ".join(each.text for each in found)) != wanted:
            return []
        earlier = " ".join(each.word for each in tokens[: tokens.index(found[0])][-3:])
        return [] if re.search(r"\b(no|not|non|without|never|except)\b|n't", earlier) else found

    def _read_loose_values(self) -> None:
        """A required argument, or a search's text, takes the one value that could be it."""

        def could_be(value: Token, parameter: ToolParameter) -> bool:
            if parameter.is_number:
                return sum(each.is_required and each.is_number for each in self._open) == 1
            if kind := format_of(parameter.name, parameter.schema):
                return value.kind == kind
            return value.kind == "quoted" if self.writes else value.kind not in ("number", "date", "url")

        for each in self._open:
            if not each.entity and (each.is_required or (each.searches and not self.writes)):
                phrases = [p for p in self.free if p.values and self._can_take(each, p) and could_be(p.values[0], each)]
                if len(phrases := [phrase for phrase in phrases if phrase.link == each.side != ""] or phrases) == 1:
                    self._give(each, phrases[0].values)

    def _read_bare_names(self) -> None:
        """A name with no noun is that of a key which has none yet, or of something that the key's thing is in."""
        keys = sorted((each for each in self.open_keys if each.is_needed), key=lambda e: (not e.is_person, not e.side))
        if not keys and not any(each.entity for each in self.values):  # it is about a key, or a latitude to look up
            numbers = [each for each in self._open if each.is_required and each.field and each.is_number]
            keys = [*sorted(self.open_keys, key=lambda key: not key.is_person), *numbers][:1]
        for key in keys:
            phrases = [each for each in self.free if self._can_name(each, key)]
            # An address goes from the outside in, and a sentence from the inside out: "Slow start in Mobile App".
            if key.path in re.findall(r"\{(.*?)\}", self.tool.operation)[:-1]:
                phrases.reverse()
            if not phrases:
                continue
            phrase = max(phrases, key=lambda each: _suitability(each, key))
            role = [] if self.writes or not key.is_person else self._role_in(phrase)
            self._name(key, phrase, phrase.values, is_guessed=True, role="".join(each.word for each in role))
            self._use(role)
            value, is_joined = phrase.values[0], sum(each.is_needed for each in self.parameters) > 1
            if not value.is_id and not (key.is_person and (is_joined or value.kind == "email")):  # "add Ada to Sales"
                self.guessed[key] = value.text

    def _can_name(self, phrase: Phrase, key: ToolParameter) -> bool:
        if not phrase.values or phrase.saying("saying") or (value := phrase.values[0]).kind in ("date", "url"):
            return False
        is_new_value = key.is_required and only_updates(self.tool) and phrase.link in ("to", "as")  # "set Ada to Away"
        has_person = self.writes and not key.is_person and any(each.is_person for each in self.parameters)
        is_pair = self.writes and value.kind == "code" and "/" in value.text  # `acme/website` is two keys
        if is_new_value or is_pair or (has_person and phrase.link in ("for", "by")):
            return False
        if value.kind == "number":
            return len(value.text) >= _SHORTEST_BARE_ID and value.text.isdecimal()
        return value.kind != "email" or key.is_person or key.is_required

    def _role_in(self, phrase: Phrase) -> list[Token]:
        """The "author" of "the author of Low Tide"."""
        for holder in reversed(self._phrases[: self._phrases.index(phrase)]):
            if phrase.link != "of" or holder.values:
                break
            if roles := [each for each in holder.words if stems(" ".join(with_meanings([each.word]))) & PEOPLE]:
                return roles[-1:]
            phrase = holder
        return []

    def _read_parents(self) -> None:
        """A name that no key takes may be that of something which a key's thing belongs to: "Ada's last order"."""
        for phrase in self.free:
            noun, name = phrase.noun_and_name()
            orphans = [
                each for each in self.descriptions if each.parameter.entity and not (each.parent or each.refers_back)
            ]
            # "Remove Ada from Sales" does not ask to delete Ada.
            parts = phrase.link == "from" and self.about.action == "delete" and self.verbs[:1] != ["delete"]
            is_parent = (phrase.is_owner or phrase.link in LINKS) if self.writes else phrase.values
            if name and orphans and is_parent and not parts:
                start = phrase.tokens[0].start  # a key with no name of its own comes first, and then the nearest
                min(
                    orphans, key=lambda each: (bool(each.name), abs(each.phrase.tokens[0].start - start))
                ).parent = phrase
                self._use(filter(None, [noun, name]))
                self.placed.append(name)

    def _read_pronouns(self) -> None:
        """A key that is still open may be the speaker's, or that of "it". "Delete it for me" names no person."""
        mine = ("my",) if self.writes else ("my", "me", "i", "myself")
        speaker = [each for each in self.request.tokens if each.word in mine and each not in self.used]
        pronouns = [each for each in self.free if each.is_pronoun and self._has_earlier]
        for key in [each for each in self.open_keys if each.is_needed]:
            if speaker and key.is_person:
                self._fill(key, [Description(key, is_me=True)], speaker)
            elif pronouns:
                self._fill(key, [Description(key, pronouns[0], refers_back=True)])
        for each in self.descriptions if self._has_earlier and not self.writes else ():
            if each.is_bare and each.parameter.is_needed and not each.phrase.saying("a", "an", "my", *QUANTIFIERS):
                del self.values[each.parameter]  # "and list related artists": the planner takes the earlier request's

    def _name(self, key: ToolParameter, phrase: Phrase, names: list[Token], **more: Any) -> None:
        """An id or a login needs no lookup. A repository's name does, since its owner must come from somewhere."""
        self._use(names)
        if phrase.is_plural and all(each.kind == "number" for each in names):  # "orders 101,102" are two
            del self.placed[-len(names) :]
            names = [replace(each, text=piece) for each in names for piece in each.text.split(",")]
        is_compound = any(each.is_qualifier and each.entity == key.entity for each in self.parameters)
        takes_handle = key.field.rpartition(".")[2].lower() in (*HANDLE_WORDS, *key.noun.split()) and not is_compound
        if all(each.is_id or (takes_handle and not re.search("[ @]", each.text)) for each in names):
            self._give(key, names)
        else:
            self._fill(key, [Description(key, phrase, name, **more) for name in names])

    def _can_take(self, parameter: ToolParameter, phrase: Phrase) -> bool:
        """Whether the value has the parameter's type. The 5 of "raise it by 5" is no new value."""
        value, kind = phrase.values[0], main_type(parameter.schema)
        if "enum" in parameter.schema or kind in ("object", "boolean") or (self.writes and phrase.link == "by"):
            return False
        return not parameter.is_number or (value.kind == "number" and (kind == "number" or "." not in value.text))

    def _give(self, parameter: ToolParameter, values: list[Token], beside: Iterable[Token] = ()) -> None:
        types = {main_type(each) for each in parameter.schema.get("anyOf", [parameter.schema])}
        is_numeric = types & {"integer", "number", None}
        written = [
            number_in(each.text) if each.kind == "number" and is_numeric else literal(each.text) for each in values
        ]
        self._fill(parameter, written, [*values, *beside])

    def _fill(self, parameter: ToolParameter, values: list[Any], tokens: Iterable[Token] = ()) -> None:
        self.values[parameter] = values
        self._use(tokens)

    def _use(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            self.used.add(token)
            self.placed += [token] * token.is_value

    def _as_read(self, request: Clause, token: Token) -> Token:
        """A name that the tool itself bears, as Jira or SSO, is no value. The last word of a renaming is one."""
        lead = "".join(request.prompt[: token.start].split()[-1:])
        if token.kind == "name" and lead not in NAMING:
            is_own = token.text.isalpha() and stem(token.text.lower()) in self.own_words
            if is_own or (token.text.isupper() and noun_meanings([token.text.lower()])):
                return replace(token, kind="plain")
        is_new_name = self.verbs[:1] == ["rename"] and lead == "to" and token is request.tokens[-1]
        return replace(token, kind="word") if is_new_name and token.kind == "plain" else token


def _noun_for(phrase: Phrase, key: ToolParameter) -> Token | None:
    """The word beside its value, or its last word, that the key's thing is called by. "3 products" is no product 3."""
    if not phrase.values:
        beside = phrase.before[::-1]
    else:
        beside = phrase.before[-1:] + ([] if phrase.values[0].kind == "number" else phrase.after[:2])
    return next((each for each in beside if key.is_called(each.word)), None)


def _suitability(phrase: Phrase, key: ToolParameter) -> tuple[bool, bool, bool]:
    value = phrase.values[0]
    is_bare = not phrase.link and not phrase.saying("a", "an", "the") and value.kind != "quoted"
    return (
        phrase.link == key.side != "",
        value.is_id and not key.is_person,
        (is_bare or phrase.is_personal) == key.is_person,
    )
