"""Converts JSON Schemas of any dialect into finite, self-contained ones.

Each schema is flattened once, one level deep. Inlining then goes breadth first and pays for each property
that it reaches through a `$ref`, so recursive and shared schemas cost a bounded amount for each tool.
What lies past the budget stays an open object.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import is_true, list_of, mapping_of, text_of
from toolpath_ingest.jsonschema.keywords import NUMERIC_FORMATS, as_declared, declared_types, own_keywords, unique
from toolpath_ingest.model import Json

Direction = Literal["input", "output"]

_SHARED_PROPERTIES = {"input": 500, "output": 250}
_MAX_LEVELS = 12
_OUTPUT_DESCRIPTION = 160
_OUTPUT_CHOICES = 16  # enough for kinds and states, and not for currencies
_OUTPUT_FORMATS = ("date", "date-time", "unix-time", "uri", "uuid")  # those that tell a time, a link or a key


@dataclass(eq=False)
class _Flat:
    """A schema with its references and `allOf` folded in. Its children are still raw."""

    keywords: Json = field(default_factory=dict)
    types: list[str] = field(default_factory=list)
    properties: Json = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    items: Any = None
    additional: Any = None
    variants: list[Any] = field(default_factory=list)
    title: str = ""
    xml: Json = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    referent: "_Flat | None" = None

    def absorb(self, other: "_Flat") -> None:
        self.keywords |= other.keywords
        self.types = other.types or self.types
        for name, schema in other.properties.items():
            known = self.properties.get(name, schema)
            self.properties[name] = schema if known is schema else {"allOf": [known, schema]}
        self.required = list(dict.fromkeys(self.required + other.required))
        if other.items is not None:
            self.items = other.items if self.items is None else {"allOf": [self.items, other.items]}
        self.additional = self.additional if other.additional is None else other.additional
        self.variants = list({id(variant): variant for variant in self.variants + other.variants}.values())
        self.title = self.title or other.title
        self.xml = self.xml | other.xml
        self.flags |= other.flags
        self.referent = self.referent or other.referent


class Schemas:
    """Inlines the schemas of one document."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._flats: dict[int, tuple[Any, _Flat]] = {}  # holding the schema keeps its id in use
        self._unions: dict[_Flat, _Flat] = {}

    def inline(self, schema: Any, direction: Direction, *, merge_root: bool = True) -> Json:
        """Returns a normalized copy with no `$ref`. With `merge_root`, the root's variants become one object."""
        return self._inline(schema, direction, merge_root, partial(_describe, direction=direction))

    def xml_layout(self, schema: Any) -> Json:
        """Returns an input's tree of properties and items, with only the `xml` object and title of each."""
        return self._inline(schema, "input", True, _describe_xml)

    def _inline(self, schema: Any, direction: Direction, merge_root: bool, describe: Callable[[_Flat], Json]) -> Json:
        root: Json = {}
        budget = _SHARED_PROPERTIES[direction]
        hidden = "readOnly" if direction == "input" else "writeOnly"
        queue: deque[tuple[Any, Json, tuple[_Flat, ...], int]] = deque([(schema, root, (), 0)])
        while queue:
            raw, out, referents, level = queue.popleft()
            flat = self._flat(raw)
            is_recursive = flat.referent in referents
            referents += (flat.referent,) if flat.referent else ()
            if level == 0 and merge_root:
                flat = self._with_subtypes(raw, flat)
            if flat.variants and (direction == "output" or flat.properties or (level == 0 and merge_root)):
                flat = self._union(flat, direction)
            out |= describe(flat)
            if is_recursive or level > _MAX_LEVELS or (referents and budget <= 0 and not flat.items):
                continue
            budget -= len(flat.properties) + len(flat.variants) if referents else 0
            if flat.items is not None:
                queue.appendleft((flat.items, out["items"], referents, level + 1))
            for variant in flat.variants:
                out.setdefault("anyOf", []).append({})
                queue.append((variant, out["anyOf"][-1], referents, level + 1))
            if flat.variants and "nullable" in flat.flags:
                out["anyOf"].append({"type": "null"})
            for name, child in flat.properties.items():
                if hidden not in self._flat(child).flags:
                    queue.append((child, out.setdefault("properties", {}).setdefault(name, {}), referents, level + 1))
            if direction == "input" and (required := [n for n in flat.required if n in out.get("properties", ())]):
                out["required"] = required
            if isinstance(flat.additional, dict) and flat.additional:
                queue.append((flat.additional, out.setdefault("additionalProperties", {}), referents, level + 1))
            elif flat.additional in (True, {}) or (flat.additional is False and direction == "input"):
                out["additionalProperties"] = flat.additional is not False
        return root

    def _flat(self, schema: Any) -> _Flat:
        if not isinstance(schema, dict):
            return _Flat()
        if id(schema) not in self._flats:
            self._flats[id(schema)] = schema, _Flat()  # what a cycle of allOf sees
            self._flats[id(schema)] = schema, self._flatten(schema)
        return self._flats[id(schema)][1]

    def _flatten(self, schema: Json) -> _Flat:
        flat = _Flat()
        if list_of(schema, "items") and "type" not in schema:  # Swagger 2 has no `anyOf`, so people write this
            schema = {key: value for key, value in schema.items() if key != "items"} | {"anyOf": schema["items"]}
        if isinstance(reference := schema.get("$ref"), str):
            target = self._flat(self._resolver.step(schema))
            flat.absorb(target)
            flat.title = (_name_in(reference) if target.types or target.variants else "") or target.title
            flat.referent = target
        for part in list_of(schema, "allOf"):
            flat.absorb(self._flat(part))
        flat.absorb(_own_part(schema))
        choices = list_of(schema, "oneOf") + list_of(schema, "anyOf")
        variants = [choice for choice in choices if not self._is_null(choice)]
        if len(variants) < len(choices):
            flat.flags.add("nullable")
        flats = [self._flat(variant) for variant in variants]
        if len(flats) == 1:
            description = flat.keywords.get("description")
            flat.absorb(flats[0])
            flat.keywords |= {"description": description} if description else {}
        elif flats and all("enum" in each.keywords for each in flats):
            flat.keywords["enum"] = unique([value for each in flats for value in each.keywords["enum"]])
            flat.types = flat.types or unique([name for each in flats for name in each.types])
        elif any(each.types or each.variants for each in flats):  # not bare `required` lists
            flat.variants = flat.variants + variants
        return flat

    def _is_null(self, schema: Any) -> bool:
        flat = self._flat(schema)
        return "null" in flat.flags and not flat.types

    def _union(self, flat: _Flat, direction: Direction) -> _Flat:
        """Returns one schema with every variant's properties. Only those that all variants require stay required."""
        if flat in self._unions:
            return self._unions[flat]
        leaves = list(self._leaves(flat, set()))
        objects = [leaf for leaf in leaves if leaf.properties]
        union = _Flat()
        union.absorb(flat)
        union.variants = []
        if direction == "output" and leaves and not leaves[0].properties and not flat.properties:
            union.absorb(leaves[0])  # Stripe: an id unless the caller expands it
            union.title = _titles(objects) or union.title
            if len({tuple(leaf.types) for leaf in leaves if not leaf.properties}) > 1:
                union.keywords.pop("enum", None)
            return union
        if not objects:
            return flat
        union.types, union.additional = ["object"], None
        union.title = union.title or _titles(objects)
        choices: dict[str, dict[int, Any]] = {}
        for leaf in objects:
            for name, schema in leaf.properties.items():
                choices.setdefault(name, {})[id(schema)] = schema
        for name, schemas in choices.items():
            union.properties.setdefault(name, {"anyOf": unique(list(schemas.values()))})
        shared = (name for name in objects[0].required if all(name in leaf.required for leaf in objects))
        union.required += [name for name in shared if name not in union.required]
        self._unions[flat] = union
        return union

    def _leaves(self, flat: _Flat, seen: set[_Flat]) -> Iterator[_Flat]:
        for variant in map(self._flat, flat.variants):
            if variant not in seen:
                seen.add(variant)
                if variant.properties or not variant.variants:
                    yield variant
                yield from self._leaves(variant, seen)

    def _with_subtypes(self, schema: Any, flat: _Flat) -> _Flat:
        """Returns the schema with the subtypes of its discriminator as variants."""
        subtypes = self._subtypes.get(flat.referent) if flat.referent and not flat.variants else None
        if not subtypes or "discriminator" not in self._resolver.follow(schema):
            return flat
        widened = _Flat()
        widened.absorb(flat)
        widened.variants = [schema, *subtypes]
        return widened

    @cached_property
    def _subtypes(self) -> dict[_Flat | None, list[Json]]:
        root = self._resolver.root
        named = mapping_of(mapping_of(root, "components").get("schemas") or root.get("definitions"))
        bases = {name for name, schema in named.items() if "discriminator" in mapping_of(schema)}
        subtypes: dict[_Flat | None, list[Json]] = {}
        for schema in named.values():
            for part in list_of(schema, "allOf"):
                if _name_in(text_of(part, "$ref")) in bases:
                    subtypes.setdefault(self._flat(part).referent, []).append(schema)
        return subtypes


def standalone(schema: Any, direction: Direction, *, merge_root: bool = True) -> tuple[Json, Resolver]:
    """Returns the inlined form of a schema that is its own document, and the resolver with its warnings."""
    resolver = Resolver(mapping_of(schema))
    return Schemas(resolver).inline(schema, direction, merge_root=merge_root), resolver


def _titles(variants: list[_Flat]) -> str:
    return " | ".join(dict.fromkeys(each.title for each in variants[:4] if each.title))


def _own_part(schema: Json) -> _Flat:
    types = declared_types(schema)
    properties = mapping_of(schema, "properties")
    tuple_items = list_of(schema, "prefixItems") or list_of(schema, "items")
    items = {"anyOf": tuple_items} if tuple_items else schema.get("items")
    required = [name for name in list_of(schema, "required") if isinstance(name, str)]
    required += [name for name, child in properties.items() if is_true(mapping_of(child).get("required"))]
    flags = {flag for flag in ("readOnly", "writeOnly", "nullable") if is_true(schema.get(flag))}
    if "null" in types or is_true(schema.get("x-nullable")):
        flags |= {"nullable", "null"} if types == ["null"] else {"nullable"}
    types = [name for name in types if name != "null"] or (["object"] if properties else ["array"] * bool(items))
    return _Flat(
        keywords=own_keywords(schema),
        types=types,
        properties=properties if "object" in types else {},
        required=required,
        items=items if "array" in types else None,
        additional=schema.get("additionalProperties", True if "patternProperties" in schema else None),
        title=text_of(schema, "title") if properties else "",
        xml=mapping_of(schema, "xml"),
        flags=flags,
    )


def _describe(flat: _Flat, direction: Direction) -> Json:
    out: Json = {}
    if flat.types and not flat.variants:
        types = flat.types + ["null"] * ("nullable" in flat.flags)
        out["type"] = types if len(types) > 1 else types[0]
    if direction == "input":
        out |= flat.keywords
        if "default" in out:
            out["default"] = as_declared(out["default"], flat.types)
        if "enum" in out:
            out["enum"] = unique([as_declared(value, flat.types) for value in out["enum"]])
        if "enum" in out and "nullable" in flat.flags and None not in out["enum"]:
            out["enum"] = [*out["enum"], None]
    else:
        if flat.title:
            out["title"] = flat.title
        if description := flat.keywords.get("description"):
            out["description"] = description[:_OUTPUT_DESCRIPTION]
        if 0 < len(flat.keywords.get("enum", ())) <= _OUTPUT_CHOICES:
            out["enum"] = flat.keywords["enum"]
        is_plain = "enum" in out or flat.types in (["boolean"], ["integer"], ["number"])
        if is_plain and "default" in flat.keywords:  # a server may omit a field that has its default
            out["default"] = as_declared(flat.keywords["default"], flat.types)
        if flat.keywords.get("format") in _OUTPUT_FORMATS + (*NUMERIC_FORMATS,) * ("string" in flat.types):
            out["format"] = flat.keywords["format"]
    if flat.items is not None or ("array" in flat.types and not flat.variants):
        out["items"] = {}
    return out


def _describe_xml(flat: _Flat) -> Json:
    out: Json = {"items": {}} if flat.items is not None else {}
    return out | {key: value for key, value in (("xml", flat.xml), ("title", flat.title)) if value}


def _name_in(reference: str) -> str:
    """Returns the schema name in `#/components/schemas/Pet` or `models/pet.yml`."""
    address, _, pointer = reference.partition("#")
    if "/properties/" in pointer or pointer.endswith(("/schema", "/items")):
        return ""
    return pointer.rpartition("/")[2] if pointer.strip("/") else address.rpartition("/")[2].rpartition(".")[0]
