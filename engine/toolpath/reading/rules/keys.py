"""The matching rules for key parameters. A key gets an id as it is, or else a description of its row."""

import re
from dataclasses import replace

from toolpath.reading.rules.parameters import PEOPLE, ToolParameter, with_synonyms
from toolpath.reading.rules.phrases import ID_MARKERS, PARENT_PREPOSITIONS, Phrase
from toolpath.reading.rules.state import Description, ToolMatch
from toolpath.reading.rules.verbs import only_updates
from toolpath.search.tokens import ORDINALS, QUANTIFIERS, Token
from toolpath_ingest.inference.lexicon import HANDLE_WORDS
from toolpath_ingest.text.words import nouns, stems

_SHORTEST_BARE_ID = 7  # digits; a shorter number with no noun beside it is as likely a count or a year


def open_keys(match: ToolMatch) -> list[ToolParameter]:
    """Returns the unfilled keys, but not an optional twin of a filled one, or the key of what the tool creates."""
    filled = {(each.entity, each.side) for each in match.arguments}
    creates = match.action == "create" and not match.tool.operation.endswith("}")

    def is_open(key: ToolParameter) -> bool:
        is_created = creates and nouns(key.noun)[-1:] == nouns(match.resource)[-1:] and not key.is_list
        if is_created and (key.field == "name" or not key.is_required):
            return False
        return key.is_needed_key or (key.entity, key.side) not in filled

    return [each for each in match.unfilled if each.entity and is_open(each)]


def read_path_pair(match: ToolMatch) -> None:
    """Reads `acme/website` into `/{owner}/{repo}`."""
    pair = re.search(r"/\{([^}]+)\}/\{([^}]+)\}", match.tool.operation)
    parameters = [each for each in match.unfilled if pair and each.path in pair.groups()]
    phrases = [e for e in match.free_phrases if e.values and re.fullmatch(r"[\w.-]+/[\w.-]+", e.values[0].text)]
    if len(parameters) == 2 and phrases:
        value = min(phrases, key=lambda phrase: len(phrase.words)).values[0]  # and not "the fix/typo branch"
        match.used.add(value)
        match.arguments |= {each: [part] for each, part in zip(parameters, value.text.split("/"), strict=True)}


def read_nouns(match: ToolMatch) -> None:
    """Reads the phrases whose noun names a key's entity: "order 12", "the Finance group", "the last order"."""
    for key in sorted(open_keys(match), key=lambda key: (not key.is_required, key.is_qualifier)):
        found = [(phrase, noun) for phrase in match.free_phrases if (noun := _noun_for(phrase, key))]
        if found and key in open_keys(match):
            phrase, noun = min(found, key=lambda pair: _noun_rank(pair[0], key))
            is_specific = phrase.values or (not noun.is_plural and (phrase.words[1:] or phrase.having("the")))
            if key.is_required or is_specific:
                _read_key(match, key, phrase, noun)


def _noun_for(phrase: Phrase, key: ToolParameter) -> Token | None:
    """Returns the phrase's noun for the key's entity. It must precede a number, since "3 products" is no product 3."""
    if not phrase.values:
        beside = phrase.before[::-1]
    else:
        beside = phrase.before[-1:] + ([] if phrase.values[0].kind == "number" else phrase.after[:2])
    return next((each for each in beside if key.is_called(each.word)), None)


def _noun_rank(phrase: Phrase, key: ToolParameter) -> tuple[bool, bool, bool]:
    return not phrase.values, phrase.preposition != key.side, bool(phrase.having("a", "an"))


def _read_key(match: ToolMatch, key: ToolParameter, phrase: Phrase, noun: Token) -> None:
    markers = phrase.having(*ID_MARKERS) + [each for each in phrase.having("no") if each not in phrase.words]
    match.use([noun, *markers, *(each for each in phrase.words if each.stem in stems(key.noun))])
    has_parent = any(each.is_needed_key and each.entity != key.entity for each in match.parameters)
    is_position = key.field == "number" or (has_parent and key.field.endswith("number"))
    if names := phrase.values or phrase.lower_case_name(noun):
        _fill_by_name(match, Description(key, phrase), names)
    elif is_position and not match.writes and (ordinals := phrase.having(*ORDINALS)):  # "the second chapter"
        match.fill(key, [ORDINALS.index(ordinals[0].word) + 1], ordinals[:1])
    elif not (phrase.is_pronoun and match.request.has_earlier):  # "all open orders over $50"
        modifiers = [each for each in phrase.before[: phrase.before.index(noun)] if each not in match.used]
        compared = {where: tokens for where, tokens in match.comparisons.items() if match.used.isdisjoint(tokens)}
        every = phrase.having(*QUANTIFIERS)
        # A word of the tool itself, as in "the last Zoom meeting", is no condition unless it narrows an "all".
        words = [each.word for each in modifiers if every or each.stem not in match.tool_words]
        description = Description(key, phrase, modifiers=words, comparisons=[*compared])
        match.fill(key, [description], [*modifiers, *every, *(each for own in compared.values() for each in own)])
    elif phrase.having("this", "that", "these", "those"):
        match.fill(key, [Description(key, phrase, refers_back=True)])


def _fill_by_name(match: ToolMatch, description: Description, names: list[Token]) -> None:
    """Passes ids and logins as they are. Other names need a lookup, as does one part of a compound key."""
    key = description.parameter
    match.used.update(names)
    if description.phrase.is_plural and all(each.kind == "number" for each in names):  # "orders 101,102" are two
        names = [replace(each, text=piece) for each in names for piece in each.text.split(",")]
    is_compound = any(each.is_qualifier and each.entity == key.entity for each in match.parameters)
    takes_handle = key.field.rpartition(".")[2].lower() in (*HANDLE_WORDS, *key.noun.split()) and not is_compound
    if all(each.is_id or (takes_handle and not re.search("[ @]", each.text)) for each in names):
        match.fill_literally(key, names)
    else:
        match.fill(key, [replace(description, name=name) for name in names], names)


def read_bare_names(match: ToolMatch) -> None:
    """Gives each needed key a name that has no noun. The name may later turn out to be that of the row's parent."""
    keys = sorted((e for e in open_keys(match) if e.is_needed_key), key=lambda e: (not e.is_person, not e.side))
    if not keys and not any(each.entity for each in match.arguments):  # an optional key, or a latitude to look up
        numbers = [each for each in match.unfilled if each.is_required and each.field and each.is_number]
        keys = [*sorted(open_keys(match), key=lambda key: not key.is_person), *numbers][:1]
    for key in keys:
        if not (phrases := [each for each in match.free_phrases if _may_name(match, each, key)]):
            continue
        # A URL names the parent first, and a sentence names it last: "Slow start in Mobile App".
        if key.path in re.findall(r"\{(.*?)\}", match.tool.operation)[:-1]:
            phrases.reverse()
        phrase = max(phrases, key=lambda each: _name_rank(each, key))
        role = _role_before(match, phrase) if key.is_person and not match.writes else None
        _fill_by_name(match, Description(key, phrase, is_bare_name=True, role=role.word if role else ""), phrase.values)
        match.use(filter(None, [role]))
        value, has_two_keys = phrase.values[0], sum(each.is_needed_key for each in match.parameters) > 1
        is_surely_person = key.is_person and (has_two_keys or value.kind == "email")  # "add Ada to Sales"
        has_other_key = any(each.entity and each is not key for each in match.arguments)
        if not is_surely_person and (has_other_key or not value.is_id):  # a lone id needs no noun
            match.guessed[key] = value.text


def _may_name(match: ToolMatch, phrase: Phrase, key: ToolParameter) -> bool:
    if not phrase.values or phrase.having("saying") or (value := phrase.values[0]).kind in ("date", "url"):
        return False
    if key.is_required and only_updates(match.tool) and phrase.preposition in ("to", "as"):  # "set Ada to Away"
        return False
    is_for_person = phrase.preposition in ("for", "by") and any(each.is_person for each in match.parameters)
    is_pair = value.kind == "code" and "/" in value.text  # `acme/website` is two keys
    if match.writes and (is_pair or (is_for_person and not key.is_person)):
        return False
    if value.kind == "number":
        return len(value.text) >= _SHORTEST_BARE_ID and value.text.isdecimal()
    return value.kind != "email" or key.is_person or key.is_required


def _name_rank(phrase: Phrase, key: ToolParameter) -> tuple[bool, bool, bool]:
    """Prefers the key's own preposition, then an id, then a person's name for a person and any other for a thing."""
    value = phrase.values[0]
    is_object = not phrase.preposition and not phrase.having("a", "an", "the") and value.kind != "quoted"
    is_person = is_object or phrase.is_personal
    return phrase.preposition == key.side != "", value.is_id and not key.is_person, is_person == key.is_person


def _role_before(match: ToolMatch, phrase: Phrase) -> Token | None:
    """Returns the "author" of "the author of Low Tide"."""
    for previous in reversed(match.phrases[: match.phrases.index(phrase)]):
        if phrase.preposition != "of" or previous.values:
            break
        if roles := [each for each in previous.words if stems(" ".join(with_synonyms([each.word]))) & PEOPLE]:
            return roles[-1]
        phrase = previous
    return None


def read_parents(match: ToolMatch) -> None:
    """Makes each name that is left the parent of a description: "Ada's last order"."""
    for phrase in match.free_phrases:
        noun, name = phrase.noun_and_name()
        orphans = [e for e in match.descriptions if e.parameter.entity and not (e.parent or e.refers_back)]
        is_parent = (
            (phrase.is_possessive or phrase.preposition in PARENT_PREPOSITIONS) if match.writes else phrase.values
        )
        # "Remove Ada from Sales" does not ask to delete the Ada who is in Sales.
        is_removal = phrase.preposition == "from" and match.action == "delete" and match.verbs[:1] != ["delete"]
        if name and orphans and is_parent and not is_removal:
            start = phrase.tokens[0].start  # a description with no name comes first, and then the nearest
            child = min(orphans, key=lambda each: (bool(each.name), abs(each.phrase.tokens[0].start - start)))
            child.parent = phrase
            match.use(filter(None, [noun, name]))
            match.placed.append(name)  # even a plain word


def read_pronouns(match: ToolMatch) -> None:
    """Fills the needed keys that are left with the speaker, or with the "it" of an earlier request."""
    first_person = ("my",) if match.writes else ("my", "me", "i", "myself")  # "delete it for me" names no person
    speaker = [each for each in match.request.tokens if each.word in first_person and each not in match.used]
    pronouns = [each for each in match.free_phrases if each.is_pronoun and match.request.has_earlier]
    for key in [each for each in open_keys(match) if each.is_needed_key]:
        if speaker and key.is_person:
            match.fill(key, [Description(key, is_me=True)], speaker)
        elif pronouns:
            match.fill(key, [Description(key, pronouns[0], refers_back=True)])
    # In "get artist 7 and list related artists", the planner takes the earlier request's key.
    for each in match.descriptions if match.request.has_earlier and not match.writes else ():
        if each.is_only_noun and each.parameter.is_needed_key and not each.phrase.having("a", "an", "my", *QUANTIFIERS):
            del match.arguments[each.parameter]
