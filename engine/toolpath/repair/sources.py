"""Finds the value for an input among what is already there: memory, earlier steps and the user's prompt."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolpath.calls.call import Call
from toolpath.calls.references import Item, Reference, fresh_label, references_in, whole_reference
from toolpath.calls.values import problems
from toolpath.planning.goal import Goal
from toolpath.planning.inputs import direction_of, is_query
from toolpath.planning.stated import stated_value
from toolpath.reading.clauses import Clause, split_clauses
from toolpath.reading.mentions import Mention
from toolpath.repair.draft import Draft
from toolpath.repair.spelling import is_same_name, path_likeness
from toolpath_cypher.database import Row
from toolpath_ingest.entities.names import GENERIC, split_key
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import at_path, join
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import first_sentence, nouns, terms

_LEAST_LINK = 0.45
_LEAST_LIKENESS = 0.5
_LEAST_MEANING = 0.2
_LOOKS_BACK = re.compile(r"\b(it|its|them|their|that|this|these|those|result\w*|same|the \w+ed)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    """A path in an earlier call's result, or in memory if `call` is None."""

    label: str | None
    path: str
    call: Call | None = None


class Sources:
    """The possible sources of one parameter of one call."""

    def __init__(self, draft: Draft, call: Call, parameter: str) -> None:
        self._draft = draft
        self._call = call
        self._parameter = parameter
        self._tool = draft.tools.get(call.name)
        consumes = self._tool.metadata.api_contract.consumes if self._tool else []
        self.input = next((each for each in consumes if each.name == parameter), None)

    def reference(self, found: Found, like: Reference | None = None) -> Reference:
        """A list's item stays the one that was written. If none was, a write leaves it to the user."""
        if found.call and not found.call.label:
            found.call.label = fresh_label(self._draft.taken_names())
        label = (found.call.label if found.call else found.label) or ""
        if like and like.contract_path.replace("[]", "") == found.path.replace("[]", ""):
            return Reference(label, like.path)
        siblings = [r for r in references_in(self._call.arguments) if r.label == label and r != like]
        items = [part for r in [*filter(None, [like]), *siblings] for part in r.parts if isinstance(part, Item)]
        return Reference.to(
            label, found.path, *items or [Item(0) if self._tool and self._tool.effect == "read" else Item()]
        )

    def like(self, written: Reference) -> Found | None:
        """What a reference that leads nowhere meant."""
        ranked, path = [], written.contract_path
        leaf = _leaf(path)
        for found in self._available():
            link, is_named = self._link(found), found.label == written.label
            is_related = is_named or link >= _LEAST_LINK
            if not is_related and not is_same_name(leaf, _leaf(found.path)):
                continue
            likeness = path_likeness(path, found.path) if written.path else 0.0
            is_generic = "_".join(nouns(found.path.rpartition(".")[2])) in GENERIC
            if not is_related and likeness < (1.0 if is_generic else 0.85):
                continue
            is_fit = likeness >= _LEAST_LIKENESS or (link >= _LEAST_LINK and (is_named or not written.path))
            if is_fit and (is_named or not self._is_spoken_for(found)):
                is_same = path.replace("[]", "") == found.path.replace("[]", "")
                evidence = 0.2 * is_same + 0.5 * is_named + 0.3 * link + 0.1 * self._row(found).get("meaning", 0.0)
                ranked.append((likeness + evidence + self._nearness(found), found))
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def linked(self) -> Found | None:
        """A value that the graph, a mapping or its very name ties to the parameter."""
        ranked = [
            (link + self._nearness(found), found)
            for found in self._available()
            if (link := self._link(found)) >= _LEAST_LINK and not self._is_spoken_for(found)
        ]
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def shared(self) -> Reference | None:
        """The earlier result that another call passes for the same field."""
        labels = {call.label for call in self._draft.earlier(self._call)}
        for call in self._draft.calls if self.input and self.input.field and not self._leftovers() else ():
            tool = self._draft.tools.get(call.name)
            for other in tool.metadata.api_contract.consumes if tool and call is not self._call else ():
                reference = whole_reference(call.arguments.get(other.name))
                is_same = self.input and (other.name, other.field) == (self.input.name, self.input.field)
                if is_same and reference and reference.label in labels:
                    return reference
        return None

    def implied(self) -> Found | None:
        """The result that the prompt points back to, as in "get a joke and send it"."""
        clause = self.clause
        if clause is None or self.input is None:
            return None
        used = {reference.label for call in self._draft.calls for reference in references_in(call.arguments)}
        own_words = set(terms(f"{self._call.name} {' '.join(self._call.arguments)}"))
        is_open, ranked = not self._leftovers(), []
        for found in self._available():
            row = self._row(found)
            if found.call is None or not row or not self._type_fits(found) or self._is_spoken_for(found):
                continue
            words = set(terms(found.path)) - own_words
            said = len(words & set(clause.terms)) / max(1, len(words))
            is_last, is_unused = found.call is self._draft.earlier(self._call)[-1], found.label not in used
            # An unused lookup of the very thing that this clause names was made for this call.
            is_lookup = is_unused and self._looked_up(found.call) and row["meaning"] >= _LEAST_MEANING
            if self.input.is_key:
                is_meant = is_lookup and split_key(found.path.rpartition(".")[2])[1] == "id"
            else:
                points_back = said > 0 or is_lookup or (is_last and bool(_LOOKS_BACK.search(clause.text)))
                is_meant = (said == 1 and is_unused) or (is_open and points_back)
            if is_meant:
                score = 0.5 * said + row["mentioned"] + (2 if is_lookup else 0.5) * row["meaning"]
                ranked.append((score + 0.15 * is_last + 0.1 * is_unused, found))
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def stated(self) -> Any:
        """The literal that the prompt gives for the parameter, if there is no doubt about it."""
        if self.clause is None or self.input is None or self._tool is None or self.input.role == "auth":
            return None
        schema, leftovers = self._tool.parameters["properties"][self._parameter], self._leftovers()
        goal = Goal(self.clause, self.clause.text, target=self._tool)
        found = stated_value(self.input, self._tool, goal, [m for m in goal.mentions if m not in leftovers])
        is_sure = found and (found.mention is None or _is_as_wanted(found.mention, self._parameter, schema))
        value = found.value if found and is_sure else None
        if value is None and is_query(self.input, self._tool) and "text" not in nouns(self._parameter):
            unused = self._unused(Goal(Clause(self._draft.query), target=self._tool).mentions)
            names = {mention.text for mention in unused if mention.kind in ("name", "quoted")}
            value = names.pop() if len(names) == 1 else None
        return None if value is None or any(p.is_error for p in problems(value, schema, ())) else value

    def _looked_up(self, call: Call) -> bool:
        tool = self._draft.tools[call.name]
        is_lookup = tool.metadata.ai_metadata.action == "search" or "by" in nouns(tool.operation)
        text = self.clause.text if self.clause else ""
        return is_lookup and any(len(given) > 2 and given in text for given in _literals(call.arguments))

    @cached_property
    def clause(self) -> Clause | None:
        """The part of the prompt that asks for this call."""
        if self._tool is None or not (clauses := split_clauses(self._draft.query)):
            return None
        own, described = set(terms(self._tool.operation)), set(terms(first_sentence(self._tool.description)))
        given = set(terms(" ".join(_literals(self._call.arguments))))
        same = [call for call in self._draft.calls if call.name == self._call.name]
        expected = self._draft.position(self._call) / max(1, len(self._draft.calls) - 1)

        def fit(at: int) -> float:
            said = set(clauses[at].terms)
            distance = abs(at / max(1, len(clauses) - 1) - expected)
            return (
                2 * len(said & own) + len(said & described) + len(said & given) - distance * (1 + 3 * (len(same) > 1))
            )

        return clauses[max(range(len(clauses)), key=fit)]

    def _leftovers(self) -> list[Mention]:
        """The values in this call's clause that no argument has, and that could be this parameter's."""
        is_number = self.input is not None and self.input.type in ("integer", "number")
        stated = Goal(self.clause, target=self._tool).own_mentions if self.clause else []
        lookups = [
            call for call in self._draft.earlier(self._call) if call.name in self._draft.tools and self._looked_up(call)
        ]
        mentions = self._unused(stated, [self._call, *lookups])
        return [
            m
            for m in mentions
            if m.kind != "ordinal" and (m.kind == "number" if is_number else m.kind != "number" or len(m.text) > 5)
        ]

    def _unused(self, mentions: list[Mention], calls: list[Call] | None = None) -> list[Mention]:
        given = [text.lower() for call in calls or self._draft.calls for text in _literals(call.arguments)]

        def is_given(mention: Mention) -> bool:
            number = mention.number
            forms = [str(number), f"{number}.0", str(number / 100)] if number is not None else []
            return any(text in forms or (number is None and mention.text.lower() in text) for text in given)

        return [mention for mention in mentions if not is_given(mention)]

    def _available(self) -> Iterator[Found]:
        earlier = self._draft.earlier(self._call)
        for call in earlier:
            tool = self._draft.tools.get(call.name)
            paths = dict.fromkeys(
                [*_paths(tool.output_schema or {}), *(p.removesuffix("[]") for n, p in self._rows if n == tool.name)]
                if tool
                else ()
            )
            yield from (Found(call.label, path, call) for path in paths)
        for key, value in self._draft.memory.items():
            if re.fullmatch(r"[^\W\d]\w*", key) and all(call.label != key for call in earlier):
                yield from (Found(key, path) for path in ["", *_data_paths(value, "", 4)])

    @cached_property
    def _rows(self) -> dict[tuple[str, str], Row]:
        draft = self._draft
        producers = sorted(
            {draft.tools[call.name].name for call in draft.earlier(self._call) if call.name in draft.tools}
        )
        if self._tool is None or not producers:
            return {}
        is_plain = self.clause is not None and self.input is not None and not self.input.is_key
        rows = draft.session.reader.rows(
            "repair/earlier_outputs",
            consumer=self._tool.name,
            parameter=self._parameter,
            producers=producers,
            clause=draft.session.vectors([self.clause.text])[0] if self.clause and is_plain else None,
        )
        return {(row["name"], row["path"]): row for row in sorted(rows, key=lambda row: row["link"])}

    def _row(self, found: Found) -> Row:
        tool = self._draft.tools.get(found.call.name) if found.call else None
        return (
            self._rows.get((tool.name, found.path)) or self._rows.get((tool.name, f"{found.path}[]"), {})
            if tool
            else {}
        )

    def _link(self, found: Found) -> float:
        leaf = found.path.rpartition(".")[2].removesuffix("[]") or (found.label or "")
        mapped = [
            m.probability
            for m in self._draft.mappings
            if m.target_name == self._parameter and m.source_name in (leaf, found.path)
        ]
        if found.call:
            return float(max([self._row(found).get("link", 0.0), *mapped]))
        own = nouns(self._parameter)
        field = nouns(self.input.field or "") if self.input else ()
        is_bare = split_key(leaf)[0] == () or "_".join(own) in GENERIC
        is_named = nouns(leaf) == own and (not found.path or not is_bare)
        is_field = nouns(f"{found.label} {found.path}") in (own, field) or (nouns(leaf) == field and not is_bare)
        return max(
            [1.6 - 0.1 * found.path.count(".") - 0.1 * bool(found.path) if is_named else 0.9 * is_field, *mapped]
        )

    def _nearness(self, found: Found) -> float:
        """Of two calls of one tool, the origin's id comes from the one that gives the origin's other ids."""
        direction = direction_of(self.input) if self.input else ""
        consumes = self._tool.metadata.api_contract.consumes if self._tool else []
        closeness = 0.0
        for other in consumes:
            if other.name != self._parameter and any(
                r.label == found.label for r in references_in(self._call.arguments.get(other.name))
            ):
                closeness += 0.1 if direction_of(other) == direction else -0.3 * bool(direction and direction_of(other))
        used = any(r.label == found.label for call in self._draft.calls for r in references_in(call.arguments))
        position = self._draft.position(found.call) / len(self._draft.calls) if found.call else 0
        is_lookup = (
            found.call is not None
            and found.call.name in self._draft.tools
            and any(
                each.required and is_query(each, tool)
                for tool in [self._draft.tools[found.call.name]]
                for each in tool.metadata.api_contract.consumes
            )
        )
        return closeness + 0.08 * is_lookup + 0.05 * (not used) + 0.02 * position * (-1 if direction == "from" else 1)

    def _is_spoken_for(self, found: Found) -> bool:
        """Another argument of the call has this very value: the destination cannot be the origin too."""
        others = {name: value for name, value in self._call.arguments.items() if name != self._parameter}
        bare = found.path.replace("[]", "")
        return any(r.label == found.label and r.contract_path.replace("[]", "") == bare for r in references_in(others))

    def _type_fits(self, found: Found) -> bool:
        tool = self._draft.tools[found.call.name] if found.call else None
        given = main_type(at_path(tool.output_schema or {}, found.path) or {}) if tool else None
        wanted = self.input.type if self.input else None
        return wanted not in ("integer", "number") or given in ("integer", "number", None)


def _leaf(path: str) -> str:
    return path.rpartition(".")[2].replace("[]", "")


def _paths(schema: Json, path: str = "") -> Iterator[str]:
    while main_type(schema) == "array" and "items" in schema:
        schema, path = schema["items"], path + "[]"
    for name, child in schema.get("properties", {}).items():
        yield join(path, name)
        yield from _paths(child, join(path, name))


def _data_paths(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, list) and value and depth:
        yield from _data_paths(value[0], path + "[]", depth - 1)
    for name, member in value.items() if isinstance(value, Mapping) and depth else ():
        if member is not None:
            yield join(path, str(name))
            yield from _data_paths(member, join(path, str(name)), depth - 1)


def _literals(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _literals(member)
    elif not any(references_in(value)):
        yield str(value)


def _is_as_wanted(mention: Mention, parameter: str, schema: Json) -> bool:
    """Not so for "5 minutes" where seconds are wanted, or for a currency's name where its code is."""
    known = set(terms(f"{parameter} {schema.get('description', '')}"))
    if mention.kind == "number":
        return bool(known & set(mention.after[:1] or mention.before))
    return mention.kind != "name" or bool(known & set(mention.before))
