"""Infers the role of each list parameter: filter, search, sort, field selection, or default filter."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.parameters import defaults, filters
from toolpath_ingest.inference.parameters.filters import RowFields, field_words
from toolpath_ingest.inference.places import Argument, arguments_of
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import (
    DoubtedFact,
    EntityFacts,
    FieldFacts,
    Knowledge,
    Operator,
    ParameterFacts,
    Returns,
    ToolFacts,
)
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.words import canonical, nouns, singular

_LANGUAGE = (
    r"query (language|for filt)|expression|syntax|\b[a-z]{1,3}ql\b|\b\w+:[\w*]|facet|by (\w+ )?attributes|json.encoded"
)
_SELECTS = re.compile(r"(opt |return |include )?fields|select|elements|(read|field) mask|attributes|properties")
_ROOT = re.compile(
    r"(?i)\broot\b[^.]* (?:alias|id) [`'\"]([\w/]+)[`'\"]|[`'\"]([\w/]+)[`'\"] (?:for|is|means) the root\b"
)
_VAGUE_WORDS = 8  # a longer description may tell of other fields in other words
_SHAPES = ("expand", "include", "embed", "group by")
_COMMAS = r"comma.(separated|delimited)|separated by (a )?commas?"


def add_parameters(tools: list[ToolSchema], knowledge: Knowledge) -> None:
    """Adds what each list's parameters do, and narrows the coverage of a list whose default filter nothing lifts."""
    source = knowledge.map
    entities = {name: RowFields(name, entity) for name, entity in source.entities.items()}
    whole = Counter(each.entity for facts in source.tools.values() for each in facts.returns or () if _is_whole(each))
    for tool in tools:
        facts = source.tools.get(tool.name) or ToolFacts()
        lists = [each for each in facts.returns or () if each.covers in ("all", "matches") and each.entity in entities]
        if lists and tool.effect != "write" and all(each.covers != "one" for each in facts.returns or ()):
            is_one_kind = len({each.entity for each in lists}) == 1
            rows = entities[lists[0].entity] if is_one_kind else RowFields("", EntityFacts())
            ListTool(tool, facts, lists, rows, knowledge, is_only_route=not whole[rows.name]).add()


@dataclass
class ListTool:
    tool: ToolSchema
    facts: ToolFacts
    lists: list[Returns]
    rows: RowFields
    knowledge: Knowledge
    is_only_route: bool

    def add(self) -> None:
        paging = self.facts.paging
        settled = {place for each in self.lists for place in each.given or ()}
        settled |= {paging.parameter or "", paging.size or ""} if paging else set()
        arguments = [each for each in arguments_of(self.tool) if each.location != "header"]
        arguments = [each for each in arguments if each.place not in settled]
        sorts = filters.sorts_of(arguments, self.rows)
        for argument in arguments:
            known = self.facts.parameters.get(argument.place, ParameterFacts())
            full = None if argument.place in self.facts.parameters else defaults.full_view_value(argument, self.rows)
            if full is not None:
                for returns in self.lists:
                    returns.given = {**(returns.given or {}), argument.place: full}
                continue
            is_sort = argument.place in sorts
            found = ParameterFacts(sorts=sorts[argument.place] or None) if is_sort else self._role(argument, known)
            if new := {key: value for key, value in found if value is not None and getattr(known, key) is None}:
                self.facts.parameters[argument.place] = known.model_copy(update=new)
        is_lifted = any(each.widest is not None or each.required for each in self.facts.parameters.values())
        is_plain = all(each.covers == "all" and not (each.as_ or each.own or each.given) for each in self.lists)
        if is_plain and not is_lifted and (sentence := defaults.described_filter(self.tool)):
            self._doubt_coverage(sentence)

    def _role(self, argument: Argument, known: ParameterFacts) -> ParameterFacts:
        tokens = _own_words(argument)
        joins = "," if argument.type == "string" and not argument.is_list and argument.mentions(_COMMAS) else None
        if argument.location != "path" and (special := self._special(argument, " ".join(tokens), joins)):
            return special
        found = ParameterFacts(joins=joins, value=self._root(argument, known))
        path, op = filters.filter_of(argument, tokens, known.is_[0] if known.is_ else None, self.rows)
        if path and (argument.location != "path" or not known.is_) and " ".join(tokens) not in _SHAPES:
            shown = at_path(self.tool.output_schema, join(self.lists[0].at, path)) or {}
            if filters.can_filter(argument, self.rows.entity.fields[path], shown, op):
                found.joins = "," if op == "in" and not argument.is_list else joins
                op = filters.refine_operator(argument, path, op, takes_several=argument.is_list or bool(joins))
                found.filters, found.op = path, None if op == "eq" else op
        if known.is_ and not found.filters and not lexicon.NEGATIONS.isdisjoint(tokens):
            found.op = "ne"  # so that it is not taken to scope the list
        found.required = defaults.is_window(argument, op) or bool(found.value and not argument.is_required) or None
        if not found.required and known.widest is None and known.value is None:
            self._lift_default(argument, tokens, op, found, is_key=bool(known.is_))
        is_open = not (found.filters or known.is_ or argument.default is not None or len(argument.choices) == 1)
        if (argument.is_required and is_open and found.widest is None) or (found.required and not found.filters):
            found.filters = self._unshown_field(argument, tokens)
        return found

    def _lift_default(
        self, argument: Argument, tokens: list[str], op: Operator, found: ParameterFacts, *, is_key: bool
    ) -> None:
        """Sets the value that turns off a default filter. With none, the parameter is required or the list narrowed."""
        field = self.rows.entity.fields[found.filters] if found.filters and op in ("eq", "in") else None
        try:
            found.widest = defaults.widest_value(self.tool, argument, tokens, field, self.rows, is_key=is_key)
        except defaults.DefaultFilter as default:
            self._narrow(argument, default.value)
            return
        is_unlifted = found.widest is None and not argument.is_required
        if is_unlifted and op in ("gt", "gte"):
            found.widest = defaults.lowest_bound(self.tool, argument, is_filter=bool(found.filters))
        elif is_unlifted and op in ("eq", "in") and found.filters not in (self.rows.entity.key or ()):
            found.required = defaults.may_hide_rows(self.tool, argument, tokens, is_filter=field is not None) or None

    def _root(self, argument: Argument, known: ParameterFacts) -> str | None:
        """Returns the key of a tree's root, if the list holds a node's children and the description gives that key."""
        is_node = any(key.partition(".")[0] == each.entity for key in known.is_ or () for each in self.lists)
        named = _ROOT.search(argument.description) if is_node else None
        return named and (named[1] or named[2])

    def _special(self, argument: Argument, name: str, joins: str | None) -> ParameterFacts | None:
        """Returns the facts of a parameter that takes an expression, a list of fields, or search text."""
        if argument.type not in ("string", None):
            return None
        if name == "filter" and not argument.choices:
            if argument.names[-1] == "$filter" or argument.mentions(r"\bodata\b"):
                return ParameterFacts(speaks="odata")
            if argument.mentions(r"\bscim\b") or self.lists[0].at == "Resources[]":
                return ParameterFacts(speaks="scim")
        if _SELECTS.fullmatch(name) or argument.names[0].startswith("fields["):
            # With no value to send, the planner writes a list of names, so that syntax must be sure.
            value = self._every_field(argument)
            is_sure = argument.names[-1] == "$select" or (name == "attributes" and self.lists[0].at == "Resources[]")
            is_sure = is_sure or (argument.names == ("fields",) and bool(joins) and argument.mentions(r"\bdefault"))
            return ParameterFacts(selects=is_sure or value is not None or None, joins=joins, value=value)
        if canonical(name) in lexicon.SEARCH_TEXT and not argument.choices:
            if not argument.is_required and str(argument.schema.get("default", "")).strip("* "):
                return ParameterFacts(widest="")  # a default query, such as `is:unresolved`, is a default filter
            return ParameterFacts(searches=None if argument.mentions(_LANGUAGE) else self._searched(argument))
        return None

    def _searched(self, argument: Argument) -> list[str] | None:
        """Returns the searched fields that the description names. If it names none, a search covers the name field."""
        is_search, names = self.lists[0].covers == "matches", self.rows.names
        about_tool = f"{self.tool.summary} {self.tool.description}"[:300] if is_search else ""
        about = argument.schema.get("description") or about_tool
        text = f" {' '.join(nouns(about))} "
        named = [
            path
            for path, field in self.rows.entity.fields.items()
            if field.type == "string" and not (field.values or field.is_) and canonical(path) not in lexicon.SEARCH_TEXT
            if f" {' '.join(map(singular, field_words(path)))} " in text
            or (" name " in text and path in names and field_words(path)[-1] == "name")
        ]
        is_vague = is_search or len(text.split()) <= _VAGUE_WORDS
        return named or (names[: None if is_search and self.is_only_route else 1] if is_vague else None) or None

    def _every_field(self, argument: Argument) -> Any:
        """Returns the value that selects all of the entity's fields, if the list returns few without it."""
        if not argument.is_required and not argument.mentions(r"compact|by default|if (omitted|not|un)"):
            return None
        if star := re.search(r"[`'\"](\*(?:all)?)[`'\"]", argument.about):
            return [star[1]] if argument.is_list else star[1]
        paths = [path.replace("[]", "") for path in self.rows.entity.fields]
        heads = list(dict.fromkeys(path.partition(".")[0] for path in paths))
        if argument.choices:
            return [each for each in argument.choices if each in (*paths, *heads)] or None if argument.is_list else None
        return (heads if argument.is_list else ",".join(heads)) if argument.is_required and heads else None

    def _unshown_field(self, argument: Argument, tokens: list[str]) -> str | None:
        """Declares a field for a required value that no row shows, so that a find's `where` can give it."""
        name, kind = "_".join(tokens), argument.type
        is_typed = kind in ("string", "integer", "number", "boolean")
        if not (self.rows.name and name and is_typed) or self.rows.field(tokens):
            return name if name in (self.lists[0].lacks or ()) else None
        self.rows.entity.fields[name] = FieldFacts.model_validate({"type": kind, "values": argument.choices or None})
        for facts in self.knowledge.map.tools.values():
            for returns in facts.returns or ():
                if returns.entity == self.rows.name and name not in (returns.lacks or ()):
                    returns.lacks = [*(returns.lacks or ()), name]
        return name

    def _doubt_coverage(self, sentence: str) -> None:
        """Records that the list may not cover all, since its description names a default that no parameter lifts."""
        whole = [each.model_dump(exclude_none=True) for each in self.facts.returns or ()]
        for returns in self.lists:
            returns.covers = "some"
        path, entity = ("tools", self.tool.name, "returns"), self.lists[0].entity
        reason = f'{self.tool.name} may not list every {entity}: its description says "{sentence[:200]}"'
        self.knowledge.doubts.append(DoubtedFact(path=path, guess=whole, reason=reason, entity=entity))

    def _narrow(self, argument: Argument, default: Any) -> None:
        """Records a default filter that nothing lifts: the list gets that value's name, or covers only some rows."""
        whole = [each.model_dump(exclude_none=True) for each in self.facts.returns or ()]
        is_name = isinstance(default, str) and default.isidentifier() and argument.words != ["exclude"]
        for returns in self.lists:
            if is_name and not returns.as_:
                returns.as_ = default
            else:
                returns.covers = "some"
        reason = f"{self.tool.name} takes `{argument.place}` as {default!r} by default, and no known value lifts that."
        path = ("tools", self.tool.name, "parameters", argument.place, "widest")
        doubt = DoubtedFact(path=path, guess="all", reason=reason, entity=self.lists[0].entity, narrows=whole)
        self.knowledge.doubts.append(doubt)


def _is_whole(returns: Returns) -> bool:
    return returns.covers == "all" and not (returns.as_ or returns.own)


def _own_words(argument: Argument) -> list[str]:
    """Returns a parameter's words without its wrappers: status, for `filter[status]`."""
    tokens, is_nested = argument.words, len(argument.names) > 1 or "[" in argument.names[0]
    while len(tokens) > 1 and singular(tokens[0]) in (lexicon.ARGUMENT_WRAPPERS if is_nested else ("filter",)):
        tokens = tokens[2:] if tokens[1] == "by" and len(tokens) > 2 else tokens[1:]
    return tokens
