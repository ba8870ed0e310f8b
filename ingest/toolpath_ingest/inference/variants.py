"""Bulk and dry-run variants of a plainer tool. A search ranks them below it, unless the request asks for one."""

from toolpath_ingest.inference.wording import path_words, subject_terms
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import first_sentence, singular, stem, words

# Terms of a tool's headline that no text has.
BULK, DRY_RUN = "isbulk", "isdryrun"

BULK_WORDS = frozenset("all every everything bulk batch mass many multiple several prune".split())
DRY_RUN_WORDS = frozenset("dry dryrun preview simulate validate".split())

_MARKS = {stem(word) for word in (*BULK_WORDS, *DRY_RUN_WORDS, "run")}


def variants(tools: list[ToolSchema]) -> list[str | None]:
    """Returns BULK, DRY_RUN or None for each tool. A tool is a variant only if a plain one writes the same things."""
    kinds = [_kind(tool) for tool in tools]
    effects = [(frozenset(subject_terms(tool)) - _MARKS, _deletes(tool)) for tool in tools]
    plain = {effects[at] for at, tool in enumerate(tools) if kinds[at] is None and tool.effect != "read"}
    return [kind if effect in plain else None for kind, effect in zip(kinds, effects, strict=True)]


def _kind(tool: ToolSchema) -> str | None:
    api = tool.metadata.openapi
    address = path_words(api.path) if api else words(tool.operation)
    tokens = {*address, *words(tool.name), *words(first_sentence(tool.summary, 60))[:3]}
    if tokens & DRY_RUN_WORDS:
        return DRY_RUN
    names_one = api is not None and api.path.rstrip("/").endswith("}")
    if tool.effect == "read" or names_one:
        return None
    is_plural = bool(address) and singular(address[-1]) != address[-1] and address[-1].endswith("s")
    return BULK if tokens & BULK_WORDS or (_deletes(tool) and is_plural) else None


def _deletes(tool: ToolSchema) -> bool:
    return tool.metadata.ai_metadata.action == "delete"
