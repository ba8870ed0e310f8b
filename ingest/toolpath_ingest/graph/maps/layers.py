"""The layers of a source's map, as its node stores them. They outlive a re-ingest, and are part of a dump.

Tools go by their stored names. In the probed and stated layers, parameters are spelled as in the map file.
"""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import starmap
from typing import Any

from pydantic import BaseModel, TypeAdapter

from toolpath_cypher.database import Row
from toolpath_ingest.graph.maps.facts import (
    Flat,
    flatten,
    nested,
    references,
    renamed_path,
    split,
    tool_of,
    with_tool_names,
)
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import DoubtedFact, FactPath, Knowledge


class Passing(BaseModel):
    """A value that one call returned at `path`, and a later call took. `path` is None if it was in prose."""

    producer: str
    path: str | None
    consumer: str
    parameter: str


class PassedKey(Passing):
    """A key that came from another source. The join is a doubt until it is stated."""

    field: str


class Observations(BaseModel):
    shapes: dict[str, Json] = {}  # what results showed beyond each tool's own schema
    passings: list[Passing] = []
    keys: list[PassedKey] = []
    doubts: list[DoubtedFact] = []  # fields whose values a probe found among another entity's keys

    @classmethod
    def parse(cls, text: str | None) -> "Observations":
        return cls.model_validate_json(text) if text else cls()


class ProbedFact(BaseModel):
    path: FactPath
    value: Any
    date: str
    samples: int  # the rows or replies that showed it


_PROBED = TypeAdapter(list[ProbedFact])


@dataclass(frozen=True)
class Inferred:
    """The result of inference, compressed as it is stored. Drafts share its `knowledge`, so none may change it."""

    packed: bytes | None = None

    @classmethod
    def of(cls, knowledge: Knowledge) -> "Inferred":
        inferred = cls(zlib.compress(knowledge.model_dump_json(exclude_defaults=True).encode(), 3))
        vars(inferred)["knowledge"] = knowledge
        return inferred

    @cached_property
    def knowledge(self) -> Knowledge:
        return Knowledge.model_validate_json(zlib.decompress(self.packed)) if self.packed else Knowledge()


@dataclass(frozen=True)
class Layers:
    """`stated` lacks the links between tools, which are edges."""

    inferred: Inferred = field(default_factory=Inferred)
    observed: Observations = field(default_factory=Observations)
    probed: list[ProbedFact] = field(default_factory=list)
    stated: Flat = field(default_factory=dict)

    @classmethod
    def of(cls, node: Mapping[str, Any]) -> "Layers":
        return cls(
            Inferred(node.get("inferred")),
            Observations.parse(node.get("observed")),
            _PROBED.validate_json(node.get("probed") or "[]"),
            flatten(json.loads(node.get("stated") or "{}")),
        )

    def properties(self) -> Row:
        return {
            "inferred": self.inferred.packed,
            "observed": None if self.observed == Observations() else self.observed.model_dump_json(),
            "probed": _PROBED.dump_json(self.probed).decode() if self.probed else None,
            "stated": json.dumps(nested(self.stated)) if self.stated else None,
        }

    def probed_facts(self) -> Flat:
        return {fact.path: fact.value for fact in self.probed}

    def without_source(self, other: str) -> "Layers":
        """Returns the layers without the probed and observed facts that refer to another source."""

        def names_it(facts: Flat) -> bool:
            return any(split(each)[0] == other for each in references(facts))

        keys = [each for each in self.observed.keys if split(each.field)[0] != other]
        probed = [fact for fact in self.probed if not names_it({fact.path: fact.value})]
        doubts = [each for each in self.observed.doubts if not names_it({each.path: each.guess})]
        return replace(self, observed=self.observed.model_copy(update={"keys": keys, "doubts": doubts}), probed=probed)

    def tool_names(self) -> list[str]:
        """Returns the tools that have facts, whose names stay reserved while they are absent from the source."""
        names = [*self.observed.shapes, *(each.consumer for each in self.observed.keys)]
        names += [name for each in self.observed.passings for name in (each.producer, each.consumer)]
        return [*names, *filter(None, starmap(tool_of, (self.probed_facts() | self.stated).items()))]

    def renamed(self, names: Mapping[str, str]) -> "Layers":
        observed = self.observed.model_copy(deep=True)
        observed.shapes = {names.get(name, name): shape for name, shape in observed.shapes.items()}
        for each in (*observed.passings, *observed.keys):
            each.consumer = names.get(each.consumer, each.consumer)
        for each in observed.passings:  # the producer of a key is another source's
            each.producer = names.get(each.producer, each.producer)
        facts = with_tool_names(self.probed_facts(), names).items()
        probed = [
            old.model_copy(update={"path": path, "value": value})
            for old, (path, value) in zip(self.probed, facts, strict=True)
        ]
        inferred = Inferred.of(with_renamed_tools(self.inferred.knowledge, names))
        return Layers(inferred, observed, probed, with_tool_names(self.stated, names))


def with_renamed_tools(knowledge: Knowledge, names: Mapping[str, str]) -> Knowledge:
    known, doubts = knowledge.map, []
    for doubt in knowledge.doubts:
        ((path, guess),) = with_tool_names({doubt.path: doubt.guess}, names).items()
        doubts.append(doubt.model_copy(update={"path": path, "guess": guess}))
    tools = {names.get(name, name): facts for name, facts in known.tools.items()}
    return Knowledge(
        map=known.model_copy(update={"tools": tools, "me": known.me and names.get(known.me, known.me)}),
        evidence=[(renamed_path(path, names), evidence) for path, evidence in knowledge.evidence],
        doubts=doubts,
    )
