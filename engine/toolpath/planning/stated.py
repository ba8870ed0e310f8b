"""Values that a prompt plainly gives for an input."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from toolpath.planning.goal import Goal
from toolpath.planning.inputs import direction_of, entity_stems, inputs_of
from toolpath.reading.mentions import Mention
from toolpath_ingest.entities.names import HANDLE_WORDS, SPELLINGS, split_key
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.text.words import nouns, stem, terms

_TEXT_WORDS = frozenset("body text message content comment note".split())
_STATES = {"close": "closed", "reopen": "open"}
_FORMATS = {"email": ("email", "mail"), "url": ("url", "uri", "link"), "date": ("date", "time", "day")}


@dataclass(frozen=True)
class Stated:
    value: Any
    mention: Mention | None = None


def stated_value(each: Input, tool: ToolSchema, goal: Goal, used: Collection[Mention]) -> Stated | None:
    """A value that the prompt ties to this very input, by its name, its form or its choices."""
    schema = tool.parameters["properties"][each.name]
    item = schema.get("items", schema)
    if "enum" in item:
        found = _choice(each, item, tool, goal)
    elif nouns(each.name) in (("state",), ("status",)) and tool.effect == "write" and goal.clause.verb in _STATES:
        found = Stated(_STATES[goal.clause.verb or ""])
    elif each.is_key:
        found = _key(each, item, tool, goal, used)
    else:
        found = _plain(each, item, tool, goal, [mention for mention in goal.mentions if mention not in used])
    return Stated([found.value], found.mention) if found and "items" in schema else found


def loose_value(each: Input, tool: ToolSchema, goal: Goal, used: Collection[Mention]) -> Stated | None:
    """The prompt's next name, for a required text that nothing else fills. A write takes only a quotation."""
    schema = tool.parameters["properties"][each.name]
    if each.is_key or "enum" in schema or each.type not in ("string", None) or _format_of(each, schema):
        return None
    if split_key(each.name)[1] not in (None, *HANDLE_WORDS):
        return None
    kinds = ("quoted",) if tool.effect == "write" else ("quoted", "name", "word")
    pool = goal.own_mentions if tool.effect == "write" else goal.mentions
    free = [mention for mention in pool if mention.kind in kinds and mention not in used]
    return Stated(free[0].text, free[0]) if free else None


def vocabulary(tool: ToolSchema) -> frozenset[str]:
    return frozenset(terms(f"{tool.operation} {tool.summary}"))


def _choice(each: Input, schema: Json, tool: ToolSchema, goal: Goal) -> Stated | None:
    said = {*goal.clause.terms, *terms(_STATES.get(goal.clause.verb or "", ""))}
    if not each.required:  # the tool's own words, and the verb, say nothing about an option
        said -= vocabulary(tool)
        if tool.effect != "write" or goal.clause.action == "create":
            said -= set(terms(goal.clause.verb or ""))
    matches = [
        value for value in schema["enum"] if isinstance(value, str) and terms(value) and said.issuperset(terms(value))
    ]
    if matches:
        return Stated(max(matches, key=lambda value: len(terms(value))))
    return Stated(schema["enum"][0]) if each.required and len(schema["enum"]) == 1 else None


def _key(each: Input, schema: Json, tool: ToolSchema, goal: Goal, used: Collection[Mention]) -> Stated | None:
    """A number or code beside the entity's noun. A name serves only where the key is a name."""
    if pair := _part_of_pair(each, tool, goal):
        return pair
    attribute = (each.field or "").rpartition(".")[2]
    is_role = attribute not in SPELLINGS and attribute not in HANDLE_WORDS  # such as a repository's owner
    stems = frozenset(terms(attribute)) if is_role else entity_stems(each)
    is_text = main_type(schema) in ("string", None)
    for mention in [*goal.naming(stems, vocabulary(tool)), *_bare_codes(each, tool, goal)]:
        if mention in used or "/" in mention.text:
            continue
        if mention.kind == "ordinal":
            is_meant = attribute == "number" and not goal.writes
        elif mention.kind == "number":
            is_meant = bool(stems & set(mention.before))
        else:
            is_id = mention.kind == "code" and not mention.naming and bool(re.search(r"\d", mention.text))
            is_handle = attribute in (*HANDLE_WORDS, "key", "code") and (" " not in mention.text or attribute == "name")
            is_meant = is_text and mention.is_name and (is_id or is_handle or is_role)
        if is_meant:
            value = mention.number if mention.kind in ("ordinal", "number") else mention.text.removeprefix("@")
            return Stated(str(value) if main_type(schema) == "string" else value, mention)
    return None


def _bare_codes(each: Input, tool: ToolSchema, goal: Goal) -> list[Mention]:
    """A code such as PROJ-7 with no noun beside it is the key of the target's own thing."""
    keys = [other for other in inputs_of(tool) if other.is_key and other.required]
    if tool is not goal.target or not keys or each is not keys[-1]:
        return []
    return [
        m
        for m in goal.own_mentions
        if m.kind == "code" and re.fullmatch(r"[A-Za-z]+[-_]\w*\d\w*|[#@].+", m.text) and not m.naming
    ]


def _part_of_pair(each: Input, tool: ToolSchema, goal: Goal) -> Stated | None:
    """`acme/website` fills `/{owner}/{repo}`."""
    api = tool.metadata.openapi
    pair = re.search(r"/\{([^}]+)\}/\{([^}]+)\}", api.path) if api and each.location == "path" else None
    for mention in goal.mentions if pair and each.wire_name in pair.groups() else ():
        if pair and re.fullmatch(r"[\w.-]+/[\w.-]+", mention.text) and mention.kind != "date":
            return Stated(mention.text.split("/")[pair.groups().index(each.wire_name)])
    return None


def _plain(each: Input, schema: Json, tool: ToolSchema, goal: Goal, free: list[Mention]) -> Stated | None:
    name, kind = nouns(each.name), main_type(schema)
    if not name or kind in ("object", "boolean"):
        return None
    own = set(terms(each.name)) - ({"name", "number"} if len(name) > 1 else set())
    if not each.required:
        free = [mention for mention in free if mention in goal.own_mentions]
    if kind in ("integer", "number"):
        numbers = [mention for mention in free if mention.kind == "number"]
        beside = [mention for mention in numbers if mention.is_beside(own)]
        inputs = [
            other
            for other in tool.metadata.api_contract.consumes
            if other.required and other.type in ("integer", "number")
        ]
        found = beside or (numbers if each.required and len(numbers) == len(inputs) == 1 else [])
        return (
            Stated(found[0].number, found[0])
            if found and (kind == "number" or isinstance(found[0].number, int))
            else None
        )
    found = [
        mention
        for mention in free
        if mention.kind != "ordinal" and own & set(mention.before[-1:]) and not mention.naming
    ]
    resource = set(terms(tool.metadata.ai_metadata.resource)[-1:])
    if tool.metadata.ai_metadata.action == "create" and (each.required or len(name) == 1 or resource & own):
        is_label = name[-1] in ("name", "title") and (len(name) == 1 or bool(resource & set(map(stem, name))))
        has_label = any(nouns(other)[-1:] in (("name",), ("title",)) for other in tool.parameters["properties"])
        if is_label or (name[-1] in _TEXT_WORDS and not has_label):
            about = [
                m
                for m in free
                if m.is_name and (m.naming or m.kind == "quoted") and (resource & set(m.before) or not m.before)
            ]
            found = about or found
    if name[-1] in _TEXT_WORDS:
        found = [mention for mention in free if mention.naming == "text"] or found
    if not found and (wanted := _format_of(each, schema)) and (each.required or wanted == "email"):
        found = [mention for mention in free if mention.kind == wanted]
    if not found and (preposition := direction_of(each)) and each.required:
        found = [mention for mention in free if mention.preposition == preposition and mention.kind != "date"]
    return Stated(found[0].text, found[0]) if found else None


def _format_of(each: Input, schema: Json) -> str | None:
    hints = {*nouns(each.name), *nouns(schema.get("format", ""))}
    if re.search(r"\bdate\b|yyyy", schema.get("description", "")[:60], re.IGNORECASE):
        hints.add("date")
    return next((kind for kind, names in _FORMATS.items() if hints.intersection(names)), None)
