"""The values that a call could take from earlier calls and from memory, and how the graph ties each to an input."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from toolpath.query.call import Call
from toolpath.repair.draft import Context, Draft
from toolpath.weights import repair as weights
from toolpath_cypher.queries import repair as queries
from toolpath_ingest.inference.names import GENERIC, split_key
from toolpath_ingest.model.paths import join, leaf_of
from toolpath_ingest.model.schema import paths_in
from toolpath_ingest.text.words import nouns


@dataclass(frozen=True)
class Found:
    """A path in an earlier call's result, or in memory if `call` is None."""

    label: str | None
    path: str
    call: Call | None = None
    link: float = 0.0
    output: queries.EarlierOutput | None = None  # None if the graph has no edge for it

    @property
    def is_banned(self) -> bool:
        return self.output is not None and self.output["is_banned"]

    @property
    def meaning(self) -> float:
        return self.output["meaning"] if self.output else 0.0


def at_hand(draft: Draft, context: Context, call: Call, parameter: str, clause: str | None) -> list[Found]:
    """With a `clause`, each output also says how much that is about it."""
    earlier = [each for each in draft.earlier(call) if each.name in draft.tools]
    paths = {tool.name: list(paths_in(tool.output_schema or {})) for tool in (draft.tools[c.name] for c in earlier)}
    outputs = _outputs(draft, context, call, parameter, paths, clause)
    found = []
    for each in earlier:
        name = draft.tools[each.name].name
        own = {output["path"].removesuffix("[]"): output for output in outputs if output["name"] == name}
        for path in dict.fromkeys([*paths[name], *own]):
            link = max(own[path]["link"] if path in own else 0.0, _mapped(context, parameter, path))
            found.append(Found(each.label, path, each, link, own.get(path)))
    return found + list(_in_memory(draft, context, call, parameter))


def _outputs(
    draft: Draft, context: Context, call: Call, parameter: str, paths: dict[str, list[str]], clause: str | None
) -> list[queries.EarlierOutput]:
    """Weakest first, so that of two for one path the later counts."""
    if call.name not in draft.tools or not paths:
        return []
    rows = queries.earlier_outputs(
        context.session.reader,
        consumer=draft.tools[call.name].name,
        parameter=parameter,
        paths=paths,
        clause=context.session.vectors([clause])[0] if clause else None,
        curated_link=weights.CURATED_SOURCE_LINK,
    )
    return sorted(rows, key=lambda row: (row["is_banned"], row["link"]))


def _in_memory(draft: Draft, context: Context, call: Call, parameter: str) -> Iterator[Found]:
    consumes = draft.tools[call.name].metadata.api_contract.consumes if call.name in draft.tools else []
    field = next((each.field for each in consumes if each.name == parameter), None)
    shadowed = {each.label for each in draft.earlier(call)}
    for key, value in draft.memory.items():
        if key not in shadowed and re.fullmatch(r"[^\W\d]\w*", key):
            for path in ["", *_data_paths(value, "", weights.MEMORY_LEVELS)]:
                link = max(_memory_link(key, path, parameter, field or ""), _mapped(context, parameter, path or key))
                yield Found(key, path, link=link)


def _memory_link(key: str, path: str, parameter: str, field: str) -> float:
    """A bare `id` inside a remembered thing says nothing about whose id the parameter wants."""
    leaf, own = leaf_of(path) or key, nouns(parameter)
    is_bare = split_key(leaf)[0] == () or "_".join(own) in GENERIC
    if nouns(leaf) == own and not (path and is_bare):
        levels = path.count(".") + 1 if path else 0
        return weights.MEMORY_NAME_LINK - weights.MEMORY_PER_LEVEL_LOSS * levels
    is_field = nouns(f"{key} {path}") in (own, nouns(field)) or (nouns(leaf) == nouns(field) and not is_bare)
    return weights.MEMORY_FIELD_LINK if is_field else 0.0


def _mapped(context: Context, parameter: str, path: str) -> float:
    mappings = [each for each in context.mappings if each.target_name == parameter]
    return max((each.probability for each in mappings if each.source_name in (leaf_of(path), path)), default=0.0)


def _data_paths(value: Any, path: str, levels: int) -> Iterator[str]:
    if not levels:
        return
    if isinstance(value, list) and value:
        yield from _data_paths(value[0], path + "[]", levels - 1)
    for name, member in value.items() if isinstance(value, Mapping) else ():
        if member is not None:
            yield join(path, str(name))
            yield from _data_paths(member, join(path, str(name)), levels - 1)
