"""What each parameter of a list does: the field that it tests, what it searches, and what it hides by default.

A wrong claim loses rows and a missing one only costs requests, so a filter is claimed only where the names agree.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolpath_ingest.inference.parameters.defaults import Unliftable, is_window, widest
from toolpath_ingest.inference.parameters.sorts import sorts_of
from toolpath_ingest.inference.places import Argument, arguments_of
from toolpath_ingest.jsonschema.schemas import at_path
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import Doubt, EntityFacts, FieldFacts, Knowledge, Operator, ParameterFacts, Returns
from toolpath_ingest.model.paths import join
from toolpath_ingest.text.words import canonical, nouns, singular, stem, words

_WRAPPERS = frozenset("filter filters where criteria conditions query input options body params request data".split())
_HOLDERS = ("attributes", "fields", "properties", "relationships", "data")
_TIME_WORDS = frozenset("at on date time datetime timestamp ts utc".split())
# An end whose name does not say that it is included is taken as left out, which at worst fetches a row too many.
_SUFFIXES: dict[str, Operator] = {
    **dict.fromkeys(("eq", "equal", "equals", "exact", "iexact", "is"), "eq"),
    **dict.fromkeys(("in", "any", "any of", "one of"), "in"),
    **dict.fromkeys(("ne", "neq", "not", "not eq", "not equals"), "ne"),
    **dict.fromkeys(("gte", "ge", "min", "minimum", "on or after", "at least", "greater than or equal"), "gte"),
    **dict.fromkeys(("lte", "le", "max", "maximum", "on or before", "at most", "less than or equal"), "lte"),
    **dict.fromkeys(("gt", "after", "since", "from", "start", "above", "over", "greater than"), "gt"),
    **dict.fromkeys(("lt", "before", "until", "to", "end", "below", "under", "less than"), "lt"),
    **dict.fromkeys(("contains", "icontains"), "contains"),
    **dict.fromkeys(("startswith", "istartswith", "starts with", "prefix"), "starts"),
}
_PREFIXES = ("min", "minimum", "max", "maximum", "from", "to", "since", "until", "after", "before", "start", "end")
_INCLUSIVE = r"\b(at|on) or (after|before)|or equal|(?<!non-)(?<!not )\binclusive"
_FILTERS = r"\bfilter|\bonly\b|\bmatch|\brestrict|\blimit"
_SETTINGS = (
    "language",
    "locale",
    "currency",
    "format",
    "version",
    "timezone",
    "unit",
    "size",
    "count",
    "order",
    "page",
)
_SEARCH = re.compile(r"(q|query|search|keywords?|terms?|text|(search|query) (term|query|text|string|keywords?|value))")
_LANGUAGE = r"query language|expression|syntax|\b[a-z]{1,3}ql\b|key\d?:value|json.encoded|qualifiers"
_SELECTS = re.compile(r"(opt |return |include )?fields|select|elements|(read|field) mask|attributes|properties")
_COMMAS = r"comma.(separated|delimited)|separated by (a )?commas?"


@dataclass
class Rows:
    """The entity that a tool lists, with its fields by the names that a parameter may give them."""

    name: str
    entity: EntityFacts

    def field(self, said: list[str]) -> str | None:
        own = list(nouns(self.name))
        is_prefixed = [singular(word) for word in said[: len(own)]] == own
        return self._named(said) or (self._named(said[len(own) :]) if is_prefixed else None)

    def time(self, said: list[str]) -> str | None:
        """`created`, `creation_date` and `createdAt` name one time."""
        core = _time_core(said)
        roles = {"creat": self.entity.created, "creation": self.entity.created, "updat": self.entity.updated}
        times = [path for path, each in self.entity.fields.items() if each.type == "time"]
        found = [path for path in times if _time_core(_path_words(path)) == core]
        return found[0] if len(found) == 1 else None if found else (roles | {"modifi": self.entity.updated}).get(core)

    def _named(self, said: list[str]) -> str | None:
        found = self._by_name.get(canonical(" ".join(said)), [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.entity.fields:
            by_name.setdefault(canonical(" ".join(_path_words(path))), []).append(path)
        return by_name


def add_parameters(tools: list[ToolSchema], knowledge: Knowledge) -> None:
    """Adds what each list's parameters do, and narrows the coverage of a list whose default filter nothing lifts."""
    source = knowledge.map
    entities = {name: Rows(name, entity) for name, entity in source.entities.items()}
    for tool in tools:
        facts = source.tools.get(tool.name)
        lists = [each for each in (facts and facts.returns) or () if each.covers in ("all", "matches")]
        if facts is None or not lists or tool.effect == "write" or lists[0].entity not in entities:
            continue
        is_one_kind = len({each.entity for each in lists}) == 1
        rows = entities[lists[0].entity] if is_one_kind else Rows("", EntityFacts())
        paged = (facts.paging.parameter, facts.paging.size) if facts.paging else ()
        arguments = [each for each in arguments_of(tool) if each.place not in paged and each.location != "header"]
        sorts = sorts_of(arguments, lambda said, rows=rows: rows.field(said) or rows.time(said), rows.entity)  # type: ignore[misc]
        for argument in arguments:
            known = facts.parameters.get(argument.place, ParameterFacts())
            if argument.place in sorts:
                found = ParameterFacts(sorts=sorts[argument.place] or None)
            else:
                found = _role(tool, argument, known, rows, lists[0])
                try:
                    _add_widest(tool, argument, found, rows)
                except Unliftable as default:
                    if known.widest is None and known.value is None:
                        _narrow(tool, argument, default.value, lists, knowledge)
            if new := {key: value for key, value in found if value is not None and getattr(known, key) is None}:
                facts.parameters[argument.place] = known.model_copy(update=new)


def _role(tool: ToolSchema, argument: Argument, known: ParameterFacts, rows: Rows, returns: Returns) -> ParameterFacts:
    said = _said(argument)
    phrase = " ".join(said)
    joins = "," if argument.type == "string" and not argument.is_list and argument.says(_COMMAS) else None
    if argument.location == "path":
        return ParameterFacts()
    if phrase == "filter" and argument.type == "string" and not argument.choices:
        is_scim = argument.says(r"\bscim\b") or returns.at == "Resources[]"
        is_odata = argument.names[-1] == "$filter" or argument.says(r"\bodata\b")
        if is_scim or is_odata:
            return ParameterFacts(speaks="odata" if is_odata else "scim")
    is_selection = _SELECTS.fullmatch(phrase) or argument.names[0].startswith("fields[")
    if is_selection and argument.type == "string" and not rows.field(said):
        return ParameterFacts(selects=True, joins=joins, value=_every_field(argument, rows))
    if _SEARCH.fullmatch(phrase) and argument.type in ("string", None) and not (argument.choices or known.is_):
        return ParameterFacts(searches=_searched(tool, argument, rows, returns))
    field, op = _tested(argument, said, known, rows)
    if field is None or not _fits(tool, argument, rows.entity.fields[field], join(returns.at, field), op):
        return ParameterFacts(joins=joins, required=is_window(argument, op) or None)
    if op == "in" and not argument.is_list:
        joins = ","
    if op == "eq" and (argument.is_list or joins) and "[]" not in field:  # several tags may mean all of them
        op = "in"
    elif op == "eq" and argument.type == "string" and not argument.choices and not known.is_:
        op = "starts" if argument.says("prefix|starts? with|begin") else op
        op = "contains" if argument.says(r"\bcontain|substring|partial") else op
    is_required = is_window(argument, op) or None
    return ParameterFacts(filters=field, op=None if op == "eq" else op, joins=joins, required=is_required)


def _said(argument: Argument) -> list[str]:
    """A parameter's words, without those that only wrap it, as in `filter[status]`."""
    said = argument.words
    while len(said) > 1 and said[0] in (*_WRAPPERS, "attributes") and (said[0] == "filter" or len(argument.names) > 1):
        said = said[1 + (said[1] == "by" and len(said) > 2) :]
    return said


def _tested(argument: Argument, said: list[str], known: ParameterFacts, rows: Rows) -> tuple[str | None, Operator]:
    """The field that a parameter tests, and how."""
    if argument.names[-1].endswith(("<", ">")):
        said = [*said, "lt" if argument.names[-1].endswith("<") else "gt"]
    if field := rows.field(said) or _foreign_key(said, known, rows):
        return field, "eq"
    splits = [(said[:-length], " ".join(said[-length:])) for length in (4, 3, 2, 1) if len(said) >= length]
    splits += [(said[1:], said[0])] if said and said[0] in _PREFIXES else []
    rest, word = next(((rest, word) for rest, word in splits if word in _SUFFIXES), (said, "eq"))
    op = _SUFFIXES[word]
    if op not in ("gt", "gte", "lt", "lte"):
        return rows.field(rest) or _foreign_key(rest, known, rows), op
    if op in ("gt", "lt") and word not in ("gt", "lt") and argument.says(_INCLUSIVE):
        op = "gte" if op == "gt" else "lte"
    elif word not in ("gte", "lte") and argument.says(r"\bexclusive|strictly"):
        op = "gt" if op in ("gt", "gte") else "lt"
    if not _time_core(rest):  # a bare `since` tests the time that its description names
        named = {rows.time([each]) for each in re.findall(r"\b(created|updated|modified)\b", argument.about)}
        return (named.pop() if len(named) == 1 else None), op
    return (None if "__date" in argument.names[-1] else rows.field(rest) or rows.time(rest)), op


def _foreign_key(said: list[str], known: ParameterFacts, rows: Rows) -> str | None:
    """`assignee` tests `assignee.login`, and `customer_id` tests `customer`, if both ends are the same key."""
    relation = canonical(" ".join(word for word in said if singular(word) != "id"))
    found = [
        path
        for path, field in rows.entity.fields.items()
        if known.is_ and field.is_ and field.is_[0] == known.is_[0]
        if relation in (canonical(" ".join(_path_words(path)[:end])) for end in (None, -1))
    ]
    return found[0] if len(found) == 1 else None


def _fits(tool: ToolSchema, argument: Argument, field: FieldFacts, path: str, op: Operator) -> bool:
    """Whether a parameter can hold the field's values, and its description does not tell of something else."""
    if (argument.type == "boolean") != (field.type == "boolean") or argument.type == "object":
        return False
    if op != "ne" and argument.says(r"^\W*(exclude|omit|skip|ignore|hide)|\b(sort|order)(ed|s)? (\w+ ){0,2}by\b"):
        return False
    if " ".join(argument.words) in _SETTINGS and not argument.says(_FILTERS):
        return False
    if argument.choices and field.values and not set(map(str, argument.choices)) & set(map(str, field.values)):
        return False
    if op == "ne":
        return not argument.is_list and "[]" not in path.partition("[]")[2]
    if field.type == "time":  # a day is no bound for a moment within it
        formats = (argument.item.get("format"), (at_path(tool.output_schema or {}, path) or {}).get("format"))
        is_day = formats[0] == "date" or (argument.says(r"yyyy-mm-dd(?![t'\[ ]+hh)") and not formats[0])
        return argument.is_required or (formats[1] == "date" if is_day else op != "eq")
    if op in ("gt", "gte", "lt", "lte"):
        return field.type in ("integer", "number") and not argument.is_list
    return not (argument.type in ("integer", "number") and field.type == "string" and not field.is_)


def _searched(tool: ToolSchema, argument: Argument, rows: Rows, returns: Returns) -> list[str] | None:
    """The fields that the description names. If it names none, a search looks at least in what a row is called."""
    if argument.says(_LANGUAGE) and returns.covers != "matches":
        return None
    about = argument.about or (f"{tool.summary} {tool.description}"[:300] if returns.covers == "matches" else "")
    said = "".join(f" {word}" for word in nouns(about)) + " "
    texts = [path for path, each in rows.entity.fields.items() if each.type in ("string", None) and not each.values]
    named = [path for path in texts if f" {' '.join(map(singular, _path_words(path)))} " in said]
    named = [path for path in named if not rows.entity.fields[path].is_ and canonical(path) not in ("text", "query")]
    names = [field for name in rows.entity.name or () for field in re.findall(r"\{(.+?)\}", name) or [name]]
    if " name " in said:
        named += [
            field for field in names if "name" in words(field) and " name " in said and "{" in str(rows.entity.name)
        ]
    return list(dict.fromkeys(named)) or (names if returns.covers == "matches" else None) or None


def _every_field(argument: Argument, rows: Rows) -> Any:
    """The value that returns the entity's fields, where a list returns few without it."""
    if not argument.is_required and not argument.says(r"compact|by default|if (omitted|not|un)"):
        return None
    if star := re.search(r"[`'\"](\*(?:all)?)[`'\"]", argument.about):
        return [star[1]] if argument.is_list else star[1]
    heads = dict.fromkeys(path.replace("[]", "") for path in rows.entity.fields)
    heads |= dict.fromkeys(path.partition(".")[0] for path in heads)
    wanted = [each for each in argument.choices if each in heads] or [each for each in heads if "." not in each]
    if not wanted or not (argument.is_required or argument.choices):
        return None
    return wanted if argument.is_list else None if argument.choices else ",".join(wanted)


def _add_widest(tool: ToolSchema, argument: Argument, found: ParameterFacts, rows: Rows) -> None:
    if not (found.selects or found.speaks or found.searches or found.required):
        field = rows.entity.fields[found.filters] if found.filters and found.op in (None, "in") else None
        found.widest = widest(tool, argument, _said(argument), field, rows.entity)


def _narrow(tool: ToolSchema, argument: Argument, default: Any, lists: list[Returns], knowledge: Knowledge) -> None:
    """A list with a default filter that nothing lifts holds only some rows, or is the list of that name."""
    for returns in lists:
        if isinstance(default, str) and default.isidentifier() and not returns.as_:
            returns.as_ = default
        else:
            returns.covers = "some"
    reason = f"{tool.name} takes `{argument.place}` as {default!r} by default, and no value is known to lift that."
    path = ("tools", tool.name, "parameters", argument.place, "widest")
    knowledge.doubts.append(Doubt(path=path, guess="all", reason=reason, entity=lists[0].entity))


def _path_words(path: str) -> list[str]:
    names = path.replace("[]", "").split(".")
    return words(" ".join([name for name in names[:-1] if name not in _HOLDERS] + names[-1:]))


def _time_core(said: list[str]) -> str:
    return " ".join(stem(word) for word in said if word not in _TIME_WORDS)
