"""The paging that a document declares for the generators of its SDKs."""

import re
from typing import Any

from toolpath_ingest.documents.values import list_of, mapping_of, text_of
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import Paging

# The keys of `x-pagination` and `x-fern-pagination`, and Speakeasy's types of input and its outputs.
_PARAMETERS = {
    "cursor": ("cursorParam", "cursor"),
    "page": ("pageParam", "page"),
    "offset": ("pageOffsetParam", "offset"),
}
_SIZES = ("limitParam", "limit", "step")
_LINKS = ("nextUrl", "next_uri", "next_path", "nextLinkName")
_CURSORS = ("cursorPath", "nextCursor", "next_cursor")


def declared_paging(tool: ToolSchema, arguments: list[Argument]) -> Paging | None:
    """What `x-pagination`, `x-speakeasy-pagination`, `x-fern-pagination` or `x-ms-pageable` says of the tool."""
    if not (keys := _keys(tool.metadata.openapi.original if tool.metadata.openapi else {})):
        return None

    def parameter(names: tuple[str, ...]) -> str | None:
        written = next((text_of(keys[name]) for name in names if name in keys), "").removeprefix("$request.")
        wanted = (written, written.removeprefix("body."))
        paths = [(".".join(each.names), each.place) for each in arguments]
        exact = [place for path, place in paths if path in wanted]
        return next(iter(exact or [place for path, place in paths if path.endswith(f".{written}")]), None)

    def place(names: tuple[str, ...]) -> str | None:
        written = next((text_of(keys[name]) for name in names if name in keys), "")
        written = re.sub(r"\[(-1:?|\(@\.length ?- ?1\))\]", "[]", re.sub(r"^\$(response)?\.?", "", written))
        return re.sub(r"\[['\"]([^'\"]+)['\"]\]", r".\1", written).lstrip(".") or None

    paging = Paging(size=parameter(_SIZES), pages=place(("numPages",)), more=place(("has-next-page",)))
    for by, names in _PARAMETERS.items():
        if moving := parameter(names):
            # Fern calls a page number an offset too.
            is_page = by == "offset" and bool(re.search(r"page(.?(number|num|no|index))?$", moving.lower()))
            first = keys.get("pageStart") if type(keys.get("pageStart")) is int else None
            stated = {"by": "page" if is_page else by, "parameter": moving, "next": place(_CURSORS), "first": first}
            return paging.model_copy(update=stated)
    if link := place(_LINKS):
        return paging.model_copy(update={"by": "link", "next": link})
    return Paging(by="none") if "nextLinkName" in keys else None  # Azure's null: one page holds everything


def _keys(operation: Json) -> dict[str, Any]:
    speakeasy = mapping_of(operation.get("x-speakeasy-pagination"))
    inputs = {text_of(each.get("type")): each.get("name") for each in map(mapping_of, list_of(speakeasy.get("inputs")))}
    others = [mapping_of(operation.get(name)) for name in ("x-pagination", "x-fern-pagination", "x-ms-pageable")]
    return (
        inputs | mapping_of(speakeasy.get("outputs")) | {key: value for each in others for key, value in each.items()}
    )
