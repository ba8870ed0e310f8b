"""Edges that people add or forbid. They outlive every re-ingest."""

import difflib
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from toolpath_cypher.errors import InputError, SourceError
from toolpath_cypher.queries import curate
from toolpath_cypher.store import Writer
from toolpath_ingest.documents.parsing import read_records
from toolpath_ingest.documents.saving import first_problem
from toolpath_ingest.graph.lookup import Tools, the_one
from toolpath_ingest.jsonschema.keywords import mapping_of
from toolpath_ingest.jsonschema.schemas import at_path
from toolpath_ingest.model import Effect, ToolSchema

_KEYS = ("producer", "depends_on", "consumer", "tool", "path", "parameter", "unlink")
_SLIP = 0.8  # the likeness from which a key is a misspelt one, and not a note of the writer's own

_log = logging.getLogger(__name__)


class ManualLink(BaseModel):
    """One entry of a links file."""

    producer: str = Field(validation_alias=AliasChoices("producer", "depends_on"))
    consumer: str = Field(validation_alias=AliasChoices("consumer", "tool"))
    path: str | None = None
    parameter: str | None = None
    unlink: bool = False


def read_links(path: Path) -> list[ManualLink]:
    records = read_records(path)
    if len(records) == 1 and "links" in mapping_of(records[0]):
        listed = records[0]["links"] or []
        records = listed if isinstance(listed, list) else [listed]
    links = []
    checked = set(_KEYS)
    for number, record in enumerate(records, 1):
        for key in sorted(mapping_of(record).keys() - checked):
            _check_unknown_key(key, f"Link {number} of {path}")
            checked.add(key)
        try:
            links.append(ManualLink.model_validate(record))
        except ValidationError as error:
            raise SourceError(f"Link {number} of {path} is not valid: {first_problem(error)}") from None
    return links


def _check_unknown_key(key: str, where: str) -> None:
    """A misspelt `unlink` would make the very link that it was to forbid."""
    if close := difflib.get_close_matches(key[:100].lower(), _KEYS, 1, _SLIP):
        raise SourceError(f"{where} has the key {key[:100]!r}. Did you mean {close[0]!r}?")
    _log.warning("%s has the key %r, which is not read.", where, key[:100])


def apply_links(writer: Writer, tools: Tools, links: list[ManualLink]) -> None:
    found = tools.candidates(writer, [name for link in links for name in (link.producer, link.consumer)])
    for link in links:
        producer, consumer = (the_one(name, found[name]) for name in (link.producer, link.consumer))
        path = None if link.path is None else contract_path(link.path)
        if link.parameter is not None and link.parameter not in consumer.parameters["properties"]:
            raise InputError(f"{consumer.name} has no parameter {link.parameter!r}.")
        ends = {"producer": producer.name, "consumer": consumer.name}
        if link.unlink:
            if path and at_path(producer.output_schema or {}, path) is None:
                _log.warning("The result of %s has no path %r, so this unlink forbids nothing.", producer.name, path)
            curate.unlink(writer, path=path, parameter=link.parameter, **ends)
        elif path is None and link.parameter is None:
            curate.requires(writer, **ends)
        else:
            path, parameter = _complete(producer, consumer, path, link.parameter)
            curate.feeds(writer, path=path, parameter=parameter, **ends)


def set_effects(writer: Writer, tools: Tools, effects: Mapping[str, Effect | None]) -> None:
    for effect in effects.values():
        if effect not in (*get_args(Effect), None):
            raise InputError(f"An effect is read, write or unknown, not {effect!r}.")
    found = tools.candidates(writer, effects)
    for key, effect in effects.items():
        tool = the_one(key, found[key])
        if tool.metadata.workflow:
            raise InputError(f"{tool.name} is a saved plan, which does what its steps do. Set the effect of a step.")
        curate.effect(writer, name=tool.name, effect=effect)


def contract_path(path: str) -> str:
    """`items[0].id` as a contract writes it: `items[].id`."""
    return re.sub(r"\[(\d+|\*|\?[^\]]*)\]", "[]", path)


def _complete(producer: ToolSchema, consumer: ToolSchema, path: str | None, parameter: str | None) -> tuple[str, str]:
    """Check a flow, and fill in an end that was left out if it has only one reading."""
    if parameter is None:
        required = consumer.parameters.get("required", [])
        if len(required) != 1:
            raise InputError(f"Say which parameter of {consumer.name} the value goes to.")
        parameter = required[0]
    if path is None:
        outputs = producer.metadata.api_contract.produces
        paths = {each.path for each in outputs if each.path.rpartition(".")[2] == parameter}
        if len(paths) != 1 and outputs:
            raise InputError(f"Say which path of {producer.name}'s result holds the value.")
        path = paths.pop() if paths else ""
    elif at_path(producer.output_schema or {}, path) is None:
        raise InputError(f"The result of {producer.name} has no path {path!r}.")
    return path, parameter
