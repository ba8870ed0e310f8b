"""Infers whether a tool reads or writes, and whether that is declared or only guessed.

A write mistaken for a read runs without approval, while the opposite mistake costs one question. So the guess is `read`
only if a verb says so and nothing in the name, path or description contradicts it.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from toolpath_ingest.documents.values import is_true, mapping_of
from toolpath_ingest.inference import lexicon
from toolpath_ingest.model import Effect, OpenApiOperation, ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS, leading_verb
from toolpath_ingest.text.words import STOP_WORDS, first_sentence, nouns, plain, singular, words

METHOD_ACTIONS = {"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
_READ_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY", "TRACE", "SEARCH", "REPORT", "PROPFIND")

_OPENING = 300  # characters of a GET's description. The rest mostly speaks of other operations
_COMMAND_PARAMETERS = ("action", "cmd", "command", "do", "method", "op", "operation")
_DESTROYING_PARAMETER = re.compile(r"(auto )?(delete|purge)( after\b.*)?|mark (as )?(read|seen)")

# To get one of these is to take it: work from a queue, or a credential that is minted on request.
_HANDED_OUT = re.compile(r"\b(scheduled|next|queue|poll|lease|lock|token|credential|ephemeral|presigned|access)\b")
_NEXT_PIECE_OF_WORK = re.compile(r"\b(next (\w+ )?(task|job|message|item)|scheduled (\w+ )?run)\b")
_QUERY_LANGUAGE = re.compile(r"\b(sql|cypher|graphql|sparql|gremlin|sqlite|mysql|postgres(ql)?)\b", re.IGNORECASE)
_STATEMENT = re.compile(r"(sql|statement|stmt|cypher|script|command)( (query|text|statement))?")
_OUTPUT_FILE = re.compile(r"(output|out|save|destination|dest|download) (path|directory|folder|file\w*|to|as)\b")
_STORED = ("id", "path", "file", "filename", "filepath")
_TWO_WORDS = re.compile(r"\b(log|sign|shut|power|turn|switch)s? (out|off|on|in|up|down)\b|\bmarks? (\w+ ){0,3}as\b")
_MAKES_A_VIEW = re.compile(r"(generate|build)s? .*\b(report|summary|preview|chart)", re.IGNORECASE)

_VERBS = {*ACTION_OF, *lexicon.LOOKING, *lexicon.WRITES}
_DESTROYS = "delete|remove|erase|purge|destroy|wipe|truncate|overwrite|revoke|discard"
_SUBJECT = re.compile(r"(?:(?:this|the) (?:\w+ )??(?:tool|call|endpoint|operation|method|function|request)|this|it)\b")
_ADVERBS = re.compile(r"\b(?:also|then|will|may|can|first|afterwards|always|note|warning|caution|\w{4,}ly) ")
_CLAUSE_START = re.compile(r"[,;:(]|\b(?:and|but|then|so|because|as)\b| [-–—] ")
_CONDITIONAL = re.compile(r"\b(?:not|never|no|nothing|without|if|whether|that|which|who|until|unless|where|when)\b|n't")
_PASSIVE_WRITE = re.compile(
    r"\b(?:is|are|be|gets?) (?:deleted|removed|erased|purged|destroyed|wiped|cleared|consumed|dequeued|marked as)\b"
    r"(?! from the (?:output|result|response))"
    r"|\b(?:is|are|be) (?:saved|written) to (?:\w+ ){0,3}(?:file|disk)\b"
)
_IRREVERSIBLE = re.compile(r"\b(?:can ?not|can't) be undone|\bis (?:irreversible|destructive)|\bas a side.effect")
_ABOUT_THE_API = re.compile(r"deprecat|discontinu|sunset|future (version|release)|(api|endpoint) will be removed")
_LONGEST_READ = 3000  # characters of a description


def effect_of(tool: ToolSchema, verb: str | None) -> Effect:
    """Returns a tool's effect. `verb` is the one that its name or summary leads with."""
    if tool.metadata.workflow:  # a saved plan does what its steps do, whatever it is called
        return tool.effect
    if api := tool.metadata.openapi:
        return _http_effect(tool, api)
    return _declared_effect(tool) or _function_effect(tool, verb)


def basis_of(tool: ToolSchema) -> Literal["declared", "guessed"]:
    """Returns whether the source declares the tool's effect. It works on stored tools too."""
    return "declared" if tool.effect == _declared_effect(tool) else "guessed"


def _declared_effect(tool: ToolSchema) -> Effect | None:
    """Returns the effect that the HTTP method, an MCP annotation or a reader such as GraphQL's states."""
    if api := tool.metadata.openapi:
        if api.method in _READ_METHODS:
            return "read"
        return "write" if api.method in METHOD_ACTIONS else None
    annotations = mapping_of(mapping_of(tool.metadata.mcp).get("annotations"))
    if is_true(annotations.get("readOnlyHint")):
        return "read"
    if annotations.get("readOnlyHint") is not None or is_true(annotations.get("destructiveHint")):
        return "write"
    is_stated = tool.effect_basis == "declared" or tool.metadata.graphql is not None
    return tool.effect if is_stated and tool.effect != "unknown" else None


def _http_effect(tool: ToolSchema, api: OpenApiOperation) -> Effect:
    if api.method in _READ_METHODS:
        return "unknown" if _names_an_action(tool, api) else "read"
    if api.method == "POST":
        effect, address = _post_effect(tool, api), words(" ".join(_literal_segments(api)))
        return "unknown" if effect == "read" and _is_contradicted(tool, address) else effect
    return "write" if api.method in METHOD_ACTIONS else "unknown"


def _literal_segments(api: OpenApiOperation) -> list[str]:
    """Returns the segments of a path, without its parameters and file extension."""
    path = re.sub(r"\{[^}]*\}|\.(json|xml|php|cgi|aspx?|do|html?)$", "", api.path)
    return [segment for segment in path.split("/") if words(segment)]


def _names_an_action(tool: ToolSchema, api: OpenApiOperation) -> bool:
    """Returns whether a GET may write. A noun that can be a verb, as in `/runs/{id}/logs`, is not enough."""
    headline = _headline(tool)
    if orders_an_action(headline) or _joins_a_plain_write(headline) or _takes_a_command(tool):
        return True
    if describes_a_write(headline) or describes_a_write(plain(tool.description, _OPENING)):
        return True
    segments = [*map(words, _literal_segments(api))] or [[""]]
    last = segments[-1]
    if len(last) == 1 and is_plain_write_verb(last[0]) and not _reads_about(headline, last[0]):
        return True
    if any(map(is_read_verb, words(headline)[:1])):
        return False
    name = words(api.operation_id or "")
    is_command = last[-1] in lexicon.COMMANDS and not api.path.endswith("}") and not any(map(is_read_verb, name[:1]))
    verbs = [*name[:1], *last[:1], *last[-1:], *(each[0] for each in segments if len(each) == 1)]
    return is_command or has_two_word_verb(" ".join(last)) or any(map(is_plain_write_verb, verbs))


def _joins_a_plain_write(headline: str) -> bool:
    """Returns whether its second verb writes, as in "Get or create a user" and "Search and replace text"."""
    sentence = words(headline)
    return sentence[1:2] in (["and"], ["or"]) and any(map(is_plain_write_verb, sentence[2:3]))


def _reads_about(headline: str, verb: str) -> bool:
    """Returns whether the verb is used as a noun, as in "Get the status of a restore" but not "Get delete"."""
    tokens = words(headline)
    return (len(tokens) > 2 and is_read_verb(tokens[0]) and tokens[-1] != verb) or "status" in tokens


def _takes_a_command(tool: ToolSchema) -> bool:
    """Returns whether a required parameter can request a write, as in `?action=delete`."""
    choices = []
    for name, schema in tool.inputs.items():
        if name.lower() in _COMMAND_PARAMETERS and name in tool.required:
            choices += schema.get("enum", [schema.get("default")])
    return any(is_plain_write_verb(word) for each in choices if isinstance(each, str) for word in words(each)[:1])


def _is_contradicted(tool: ToolSchema, address: list[str]) -> bool:
    """Returns whether the path, parameters or description of an apparent read say that it writes."""
    if any(map(is_plain_write_verb, address)) or _takes_a_command(tool):
        return True
    if any(_DESTROYING_PARAMETER.fullmatch(" ".join(words(name))) for name in tool.inputs):
        return True
    return describes_a_write(tool.summary) or describes_a_write(tool.description)


def _post_effect(tool: ToolSchema, api: OpenApiOperation) -> Effect:
    """Returns a POST's effect. It is a read if the body is only a query, as in `POST /runs/filter`."""
    last = words("".join(_literal_segments(api)[-1:]))
    verb = _opening_verb(tool) or next(iter(words(tool.name)), "")
    if (is_write_verb(verb) and verb not in lexicon.PERFORMING) or _also_writes(tool):
        return "write"
    if any(is_plain_write_verb(word) and word not in lexicon.PERFORMING for word in words(tool.name) + last):
        return "write"
    name = words(api.operation_id or "")
    if any(map(is_write_verb, {*name[:1]} - lexicon.PERFORMING)) and not any(map(is_read_verb, name + last)):
        return "write"  # `UpdateChannel`, whatever description it inherits from its path
    if _takes_a_statement(tool):
        return "unknown"
    names_a_lookup = not lexicon.LOOKUPS.isdisjoint(last[:1] + last[-1:])
    # `POST /filter` and `POST /lists/{id}/history` may well add one, so some other word must agree.
    if names_a_lookup and ("search" in last or _is_a_question(tool, verb, api)):
        return "read"
    if verb in lexicon.LOOKUPS and verb != "history":
        return "read"
    if verb in lexicon.GETTERS:
        return "write" if _HANDED_OUT.search(" ".join(nouns(f"{api.path} {tool.summary}"))) else "read"
    return "read" if verb in lexicon.CALCULATIONS and "{" not in api.path else "write"


def _is_a_question(tool: ToolSchema, verb: str, api: OpenApiOperation) -> bool:
    """Returns whether its summary starts with a read verb, or with the path's own nouns: "Flow Run History"."""
    opening = next(iter(nouns(tool.summary)), singular(verb))
    is_reading = verb in lexicon.LOOKUPS or ACTION_OF.get(verb) in READ_ACTIONS
    is_unnamed = (verb, tool.summary) == ("post", "")
    return is_reading or verb in ("run", "execute") or opening in nouns(api.path) or is_unnamed


def _function_effect(tool: ToolSchema, verb: str | None) -> Effect:
    if _also_writes(tool) or _name_writes(tool, verb):
        return "write"
    if tool.effect != "unknown":
        return tool.effect
    if verb is None:
        return "write" if is_write_verb(_opening_verb(tool) or "") else "unknown"
    if ACTION_OF[verb] not in READ_ACTIONS:
        return "write"
    return "unknown" if _may_do_more(tool, verb) or _is_contradicted(tool, words(tool.name)) else "read"


def _name_writes(tool: ToolSchema, verb: str | None) -> bool:
    """Returns whether its name implies a write, as `git_checkout` and `flag_as_read` do but `get_checkout` does not."""
    name = words(tool.name)
    if any(pair in (("check", "in"), ("check", "out"), ("as", "read")) for pair in pairwise(name)):
        return True
    at = next((at for at, word in enumerate(name) if word in lexicon.WRITES), None)
    if at is None:
        return False
    if verb in name and verb != name[at]:
        return at < name.index(verb) and verb == "read"  # `flag_read`
    # In `download_status`, "Get the status of a download", the action is only the thing that is read.
    return at == len(name) - 1 or _opening_verb(tool) not in lexicon.GETTERS | lexicon.LOOKUPS or name[at + 1] == "file"


def _may_do_more(tool: ToolSchema, verb: str) -> bool:
    """Returns whether a function with a read verb shows any sign that it also writes."""
    name, opening = words(tool.name), _opening_verb(tool) or ""
    parameters = [nouns(parameter) for parameter in tool.inputs]
    if name[-1:] == ["query"] and verb == "query":  # in what language, it does not say
        return True
    if verb in ("return", "give", "provide") and verb in name:  # `return_item`, not "Returns the item"
        return True
    if verb in ("give", "provide") and re.match(rf"{verb} (?!me )", _headline(tool).lower()):
        return True  # "Give a shift to a colleague", not "Gives the shifts"
    if re.match(r"lists? an? (?!list|page|set|collection)\w+( (for|on|as|in)\b|\W*$)", _headline(tool).lower()):
        return True  # "List an item for sale"
    if verb == "convert" and not _converts_a_value(name, parameters):
        return True
    if opening == "download" or (is_plain_write_verb(opening) and opening not in lexicon.HARMLESS_OPENINGS):
        return True
    saves_a_file = any(_OUTPUT_FILE.match(" ".join(parameter)) for parameter in parameters)
    return saves_a_file or _takes_a_statement(tool) or bool(_NEXT_PIECE_OF_WORK.search(" ".join(nouns(tool.name))))


def _headline(tool: ToolSchema) -> str:
    return first_sentence(tool.summary or tool.description)


def _converts_a_value(name: list[str], parameters: list[tuple[str, ...]]) -> bool:
    """Returns whether it converts its argument, as `convert_currency` does but `convert_lead` does not."""
    if any(parameter[-1] in _STORED for parameter in parameters if parameter):
        return False
    tokens = {*map(singular, name), *(word for parameter in parameters for word in parameter)}
    return not tokens.isdisjoint(lexicon.CONVERTED)


def _takes_a_statement(tool: ToolSchema) -> bool:
    """Returns whether it takes SQL or the like, so that the caller's text decides its effect."""
    properties = tool.inputs
    if any(_STATEMENT.fullmatch(" ".join(nouns(name))) for name in properties):
        return True
    about = [tool.operation, tool.summary, tool.description[:300], properties.get("query", {}).get("description", "")]
    is_query = "query" in nouns(tool.operation) or ("query" in properties and "search" not in nouns(tool.operation))
    return is_query and bool(_QUERY_LANGUAGE.search(" ".join(about).replace("_", " ")))


def _also_writes(tool: ToolSchema) -> bool:
    """Returns whether a second verb writes, as in `get_or_create_user` and "Fetch the mail and delete it"."""
    if any(first in ("or", "and") and is_write_verb(second) for first, second in pairwise(words(tool.name))):
        return True
    if _joins_a_plain_write(_headline(tool)):
        return True
    sentence = words(_headline(tool))
    for first, second, third in zip(sentence, sentence[1:], sentence[2:], strict=False):
        has_object = third in ("a", "an", "the", "it", "them", "to")  # "the creation and update times" has none
        if first in ("or", "and", "then") and has_object and is_write_verb(singular(second)):
            return True
    return False


def _opening_verb(tool: ToolSchema) -> str | None:
    sentence = words(first_sentence(tool.summary or tool.description, 60))
    forms = [form for word in sentence[:1] for form in (word, singular(word))]
    own = next((form for form in forms if form in lexicon.WRITES | lexicon.LOOKUPS | lexicon.CALCULATIONS), None)
    return own or leading_verb(sentence)


def is_write_verb(word: str) -> bool:
    return word in lexicon.WRITES or ACTION_OF.get(word, "get") not in READ_ACTIONS


def is_plain_write_verb(word: str) -> bool:
    """Returns whether it is a write verb that is rarely a noun, and so counts in any position."""
    return word in lexicon.PLAIN_WRITES or (word in ACTION_OF and word not in NOUN_LIKE and is_write_verb(word))


def is_read_verb(word: str) -> bool:
    return _base(word) in lexicon.LOOKING or ACTION_OF.get(_base(word)) in READ_ACTIONS


def _base(word: str) -> str:
    """Returns the base form of a verb such as "retrieves". `singular` alone would give "retrief"."""
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), singular(word))
    return next((form for form in forms if form in _VERBS), word)


def orders_an_action(sentence: str) -> bool:
    """Returns whether a sentence starts with a verb that is no read. An unknown word before "the" counts as one."""
    verb, following, *_ = [*words(sentence), "", ""]
    if is_read_verb(verb) or verb in STOP_WORDS or verb in ("whether", "note") or _MAKES_A_VIEW.match(sentence):
        return False
    if _TWO_WORDS.match(" ".join(words(sentence))) or is_plain_write_verb(_base(verb)):
        return True
    return following in lexicon.DETERMINERS


def has_two_word_verb(name: str) -> bool:
    """Returns whether a name starts with a two-word verb, as `/sign_out` and `mark-as-read` do."""
    return bool(_TWO_WORDS.fullmatch(" ".join(words(name)[:2])))


def describes_a_write(description: str) -> bool:
    """Returns whether any sentence says that the tool writes, as in "Lists the mail. Then deletes it"."""
    sentences = re.split(r"(?<=[.!?])\s", plain(description, _LONGEST_READ).lower())
    return any(_says_it_writes(each) for each in sentences if not _ABOUT_THE_API.search(each))


@lru_cache(maxsize=4096)  # an API repeats its notices in tool after tool
def _says_it_writes(sentence: str) -> bool:
    if _IRREVERSIBLE.search(sentence):
        return True
    passive = _PASSIVE_WRITE.search(_ADVERBS.sub("", sentence))
    if passive and not _CONDITIONAL.search(passive.string[: passive.start()]):
        return True
    main_clause = _CONDITIONAL.split(sentence)[0]
    return any(_is_a_write_clause(clause.strip()) for clause in _CLAUSE_START.split(main_clause))


def _is_a_write_clause(clause: str) -> bool:
    """Returns whether a clause says that the tool writes: "it also resets the counter", but not "set `limit`"."""
    clause = _ADVERBS.sub("", clause)
    subject = _SUBJECT.match(clause)
    verb, following, *_ = [*words(clause[subject.end() :] if subject else clause), "", ""]
    if re.fullmatch(rf"(?:{_DESTROYS})", verb) and not subject:
        return following in lexicon.DETERMINERS
    if verb.endswith("ing"):
        is_doing = any(is_plain_write_verb(verb[:-3] + end) or verb == "marking" for end in ("", "e"))
        return is_doing and following in ("it", "them", "each")
    base = _base(verb)
    if not is_write_verb(base) or is_read_verb(base) or base in lexicon.HARMLESS or (base == verb and not subject):
        return False
    return is_plain_write_verb(base) or following in lexicon.DETERMINERS or base == "mark"
