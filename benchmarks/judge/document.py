"""A service's OpenAPI document, as honest as its world says."""

from benchmarks.judge.lies import Kind
from benchmarks.judge.model import PREVIEW, Entity, Field, Operation, Parameter, Service
from benchmarks.judge.paging import LINK_LIST, is_header
from benchmarks.judge.style import cased, plural

TESTS = {
    "eq": "equals",
    "gt": "is greater than",
    "gte": "is at least",
    "lt": "is less than",
    "lte": "is at most",
    "contains": "contains",
}
SIGNS = {
    "next": ({"type": "string", "nullable": True}, "Leads to the next page, if there is one."),
    "total": ({"type": "integer"}, "The number of results on all pages."),
    "more": ({"type": "boolean"}, "Whether more pages follow."),
}


def document(service: Service) -> dict:
    return _Writer(service).document()


def _object(properties: dict[str, dict]) -> dict:
    """An object's schema, from those of its dotted paths."""
    schema = {"type": "object", "properties": {}}
    for path, inner in properties.items():
        *above, last = path.split(".")
        target = schema
        for name in above:
            target = target["properties"].setdefault(name, {"type": "object", "properties": {}})
        target["properties"][last] = inner
    return schema


def _array(items: dict) -> dict:
    return {"type": "array", "items": items}


def _json(schema: dict) -> dict:
    return {"content": {"application/json": {"schema": schema}}}


class _Writer:
    def __init__(self, service: Service) -> None:
        self.service, self.style, self.components = service, service.style, {}

    def document(self) -> dict:
        paths: dict = {}
        for operation in self.service.operations:
            paths.setdefault(operation.path, {})[operation.method.lower()] = self._operation(operation)
        return {
            "openapi": "3.0.3",
            "info": {"title": f"{self.service.name.title()} API", "version": "1.0"},
            "paths": paths,
            **({"components": {"schemas": self.components}} if self.components else {}),
        }

    def _prose(self, text: str, needed: bool = False) -> dict:
        """A description, which a sparse document has only where it changes answers."""
        return {"description": text} if text and (needed or self.style.prose) else {}

    def _operation(self, operation: Operation) -> dict:
        summary, caveat = operation.summary, operation.caveat
        if Kind.PARTIAL_LIST in operation.claims:
            summary, caveat = f"List all {plural(operation.entity.noun)}", "Returns every one."
        written = {"summary": summary, "responses": self._responses(operation)}
        written |= self._prose(caveat, needed=True) or self._prose("Newest first." if operation.newest_first else "")
        if self.style.operation_ids != "none":
            words = summary.lower().replace(" one ", " ").replace(" the ", " ")
            dotted = f"{self.style.segment(operation.entity.noun)}.{cased(words, 'camel')}"
            is_dotted = self.style.operation_ids == "dotted"
            written["operationId"] = dotted if is_dotted else cased(words, self.style.operation_ids)
        body = {}
        for each in operation.parameters:
            schema, prose = self._parameter(operation, each)
            if each.place == "body":
                body[each.name] = schema | prose
            else:
                declared = {"name": each.name, "in": each.place, "required": each.required, "schema": schema}
                written.setdefault("parameters", []).append(declared | prose)
        if body:
            required = [each.name for each in operation.parameters if each.place == "body" and each.required]
            schema = _object(body) | ({"required": required} if required else {})
            written["requestBody"] = {"required": bool(required), **_json(schema)}
        return written

    def _parameter(self, operation: Operation, each: Parameter) -> tuple[dict, dict]:
        paging, claims, field = operation.paging, operation.claims, each.field
        if each.role == "size":
            schema = {"type": "integer", "default": paging.usual, "maximum": claims.get(Kind.SILENT_CAP, paging.max)}
            return schema, self._prose("The most results to return.")
        if each.role == "position" and paging.by == "cursor":
            return {"type": "string"}, self._prose("The cursor from the previous page.")
        if each.role == "position":
            first = claims.get(Kind.FIRST_PAGE, paging.first)
            text = f"The page number, from {first}." if paging.by == "page" else "The number of results to skip."
            return {"type": "integer", "default": first, "minimum": first}, self._prose(text)
        if each.role == "sort":
            return {"type": "string", "enum": list(each.sorts)}, self._prose("The order of the results.")
        if each.role == "search":
            return {"type": "string"}, self._prose(f"Text to search for in the {field.path}.")
        schema = self._scalar(field)
        if each.role in ("key", "keys", "value"):
            prose = self._prose(f"The {(each.entity or operation.entity).noun}'s {(each.claimed or field).path}.")
            return _array(schema) if each.role == "keys" else schema, prose
        if isinstance(each.widest, str):
            schema["enum"] = [*schema["enum"], each.widest]
        if each.default is not None and claims.get(Kind.HIDDEN_DEFAULT) is not each:
            schema["default"] = each.default
        if each.role == "include":
            return schema, self._prose("Also return archived ones.")
        case = ", in any case" if each.ignores_case else ""
        text = f"Only those whose {field.path} {TESTS[each.op]} this{case}. {schema.pop('description', '')}"
        return schema, self._prose(text.strip(), needed=each.op == "contains" or field.type == "time")

    def _scalar(self, field: Field) -> dict:
        if field.type == "time" and self.style.times in ("s", "ms"):
            unit = "seconds" if self.style.times == "s" else "milliseconds"
            return {"type": "integer", "format": "int64", "description": f"Unix time in {unit}."}
        if field.type == "time":
            return {"type": "string", "format": "date-time"}
        if field.type == "version":
            return {"type": "string", "description": "A semantic version, such as 1.10.2."}
        schema = {"type": field.type} | ({"enum": list(field.values)} if field.values else {})
        return schema | ({"format": "email"} if field.role == "email" else {})

    def _component(self, name: str, schema: dict) -> dict:
        if not self.style.components:
            return schema
        self.components[cased(name, "pascal")] = schema
        return {"$ref": f"#/components/schemas/{cased(name, 'pascal')}"}

    def _brief(self, entity: Entity) -> dict:
        fields = [entity.fields["key"], entity.fields["name"]]
        return self._component(f"{entity.noun} ref", _object({field.path: self._scalar(field) for field in fields}))

    def _row(self, entity: Entity, whole: bool) -> dict:
        properties = {}
        for field in entity.fields.values():
            if not (field.listed or whole):
                continue
            schema = self._brief(field.target) if field.embedded else self._scalar(field)
            if field.embedded and not self.style.components:
                schema |= self._prose(f"A {field.target.noun}.", needed=True)
            elif field.target and not field.embedded:
                elsewhere = "" if field.target.source == entity.source else f" in the {field.target.source} service"
                text = f"The {field.target.fields['key'].path} of a {field.target.noun}{elsewhere}."
                schema |= self._prose(text, needed=field.role != "parent")
            if field.role == "key" and entity.keys_repeat:
                schema |= self._prose(f"Unique within its {entity.parent.noun}.")
            if field.nullable:
                schema = ({"allOf": [schema]} if "$ref" in schema else schema) | {"nullable": True}
            properties[field.label] = _array(schema) if field.role == "tags" else schema
        if entity.preview:
            path, child = entity.preview
            prose = self._prose(f"The first {PREVIEW} {plural(child.noun)} only.", needed=True)
            properties[path] = _array(self._brief(child)) | {"maxItems": PREVIEW} | prose
        is_short = not whole and not all(field.listed for field in entity.fields.values())
        return self._component(f"{entity.noun} summary" if is_short else entity.noun, _object(properties))

    def _responses(self, operation: Operation) -> dict:
        if operation.kind == "write" and operation.only is None:
            return {"204": {"description": "Done"}}
        signs = operation.paging.signs if operation.paging else {}
        reply: dict = {"description": "OK"}
        for sign, place in signs.items():
            if is_header(place):
                header = {"schema": SIGNS[sign][0], **self._prose(SIGNS[sign][1])}
                reply.setdefault("headers", {})[place.removeprefix("header:")] = header
        return {"200": reply | (_json(self._result(operation, signs)) if self.style.schemas else {})}

    def _result(self, operation: Operation, signs: dict[str, str]) -> dict:
        if operation.kind == "report":
            return _object({"requests": {"type": "integer"}})
        is_one = operation.kind in ("read", "me")
        rows = self._row(operation.entity, whole=is_one)
        rows = rows if is_one else _array(rows)
        if not operation.rows_at:
            return rows
        properties = {operation.claims.get(Kind.WRONG_ENVELOPE, operation.rows_at): rows}
        for sign, place in signs.items():
            if place == LINK_LIST:
                relation = {"type": "string", "enum": ["self", "next"]}
                properties["link"] = _array(_object({"relation": relation, "url": {"type": "string", "format": "uri"}}))
            elif not is_header(place):
                is_address = sign == "next" and operation.paging.by == "link"
                form = {"format": "uri-reference"} if is_address else {}
                properties[place] = SIGNS[sign][0] | form | self._prose(SIGNS[sign][1])
        return _object(properties)
