"""The map file that a study writes. A model's answers are validated first, and never override a stated fact."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from toolpath.learning.studying.briefs import Brief
from toolpath.session import Sessions
from toolpath_cypher.errors import InputError, SourceError
from toolpath_ingest.documents.parsing import parse, read_text
from toolpath_ingest.documents.saving import save_text
from toolpath_ingest.graph.curation.applying import MapUpdate
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.maps.facts import Flat, flatten, key_of, with_tool_names
from toolpath_ingest.graph.maps.file import MapFile
from toolpath_ingest.graph.maps.parameters import titles_of
from toolpath_ingest.graph.maps.printing import comment, document_of, flow, yaml_lines
from toolpath_ingest.model.map import FactPath

_HEADER = (
    "# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments."
)
_STUDIED = re.compile(r"^# studied: (.*)$", re.MULTILINE)
_OFFERED = re.compile(r"^# If it only reads, state so: (.*)$", re.MULTILINE)
_FENCE = re.compile(r"```\w*\n(.*?)```", re.DOTALL)


class StudyFile:
    """Tools are named by their titles. `stated` is what `catalog.map(stated=True)` returns."""

    def __init__(self, sessions: Sessions, path: Path, drafts: dict[str, Draft], stated: Mapping[str, Any]) -> None:
        self._sessions, self._path, self._drafts = sessions, path, drafts
        text = read_text(path) if path.exists() else _HEADER
        if not text.startswith(_HEADER[:29]):
            raise InputError(
                f"{path} was not written by a study, and would lose its comments. Apply it, and name another file."
            )
        self.studied = {digest for line in _STUDIED.findall(text) for digest in line.split()}
        self.offered_reads = {line.strip() for line in _OFFERED.findall(text)}
        self.facts: dict[str, Flat] = {source: flatten(each) for source, each in stated.items()}
        if path.exists():
            (file := MapFile(path)).check()
            for source, facts in file.sources.items():
                self.facts[source] = self.facts.get(source, {}) | self._with_titles(source, facts)
        if faults := self._faults({}):
            raise SourceError("\n  ".join([f"{path} does not fit the catalog:", *map(_fault_line, faults.items())]))

    def faults_in(self, brief: Brief, answer: str) -> list[str]:
        return self._parse_answer(brief, answer)[2]

    def add(self, brief: Brief, answer: str, *, in_part: bool) -> list[str]:
        """Saves an answer, and returns its faults. With `in_part`, the valid facts of a faulty answer are kept."""
        facts, reads, faults = self._parse_answer(brief, answer)
        if not faults or (in_part and facts):
            self.facts[brief.source] = self.facts.get(brief.source, {}) | facts
            self.studied |= {*brief.digests.values()}
            self.offered_reads |= {f"{flow(brief.source)} > {flow(title)}" for title in reads}
            self._save()
        return faults

    def _parse_answer(self, brief: Brief, answer: str) -> tuple[Flat, list[str], list[str]]:
        """Returns an answer's valid new facts, the tools that only the model calls reads, and its faults."""
        source, draft = brief.source, self._drafts[brief.source]
        try:
            document = parse([answer, *_FENCE.findall(answer)][-1], "The answer")
            if not isinstance(document, dict) or [*document] != [source]:
                raise InputError(f"The answer must be one YAML mapping, whose only key is {flow(source)}.")
            (file := MapFile(document)).check()
        except (InputError, SourceError) as error:
            return {}, [], [str(error)]
        titles = titles_of(draft.tools)
        declared_reads = {
            titles[name]
            for name, tool in draft.tools.items()
            if (tool.effect, tool.effect_basis) == ("read", "declared")
        }
        fixed = {path for path in draft.stored.layers.probed_facts() if key_of(path) != "is"}
        fixed |= {path for path, evidence in draft.merged.evidence.items() if evidence == "stated"}
        fixed = {*with_tool_names(dict.fromkeys(fixed), titles), *self.facts.get(source, ()), ("callable",)}
        facts = {
            path: value for path, value in self._with_titles(source, file.sources[source]).items() if path not in fixed
        }
        # A description may say anything, so a model's word never lets a tool run without approval.
        reads = [path for path, value in facts.items() if key_of(path) == "effect" and value == "read"]
        facts = {path: value for path, value in facts.items() if path not in reads}
        faults: list[str] = []
        while facts and (found := self._faults({source: facts})):
            faults += map(_fault_line, found.items())
            valid = {
                path: value
                for path, value in facts.items()
                if not any((source, *path)[: len(at)] == at for at in found)
            }
            facts = valid if valid != facts else {}
        return facts, [path[1] for path in reads if path[1] in {*titles.values()} - declared_reads], faults

    def _with_titles(self, source: str, facts: Flat) -> Flat:
        return with_tool_names(facts, titles_of(self._drafts[source].tools)) if source in self._drafts else facts

    def _faults(self, new: dict[str, Flat]) -> dict[FactPath, str]:
        whole = {source: self.facts.get(source, {}) | new.get(source, {}) for source in self.facts | new}
        file, sessions = MapFile({source: document_of(each) for source, each in whole.items() if each}), self._sessions
        try:
            sessions.store.read(lambda reader: MapUpdate(reader, sessions.tools, file))
        except SourceError:
            return file.messages
        return {}

    def _save(self) -> None:
        lines = [_HEADER]
        for source, facts in self.facts.items():
            lines += ["", *yaml_lines(source, document_of(facts))]
        lines += ["", *(f"# If it only reads, state so: {each}" for each in sorted(self.offered_reads))]
        digests = sorted(self.studied)  # of the definitions, so that the next study asks only about what changed
        for start in range(0, len(digests), 8):
            lines += comment(f"studied: {' '.join(digests[start : start + 8])}")
        save_text("\n".join([*lines, ""]), self._path)


def _fault_line(fault: tuple[FactPath, str]) -> str:
    return f"{' > '.join(fault[0])}: {fault[1]}"
