"""Every fact about a world, in the format of a map file."""

from benchmarks.judge.model import Entity, Field, Operation, Parameter, Service, World


def true_map(world: World) -> dict:
    return {service.name: _source(service) for service in world.services}


def _source(service: Service) -> dict:
    return {
        "me": next(each.name for each in service.operations if each.kind == "me"),
        "entities": {entity.name: _entity(service, entity) for entity in service.entities},
        "tools": {operation.name: _tool(operation) for operation in service.operations},
    }


def _key_of(entity: Entity, source: str) -> str:
    return f"{'' if entity.source == source else entity.source + '/'}{entity.name}.{entity.fields['key'].path}"


def _entity(service: Service, entity: Entity) -> dict:
    fields = entity.fields
    facts = {
        "key": [fields["key"].path, fields["serial"].path] if "serial" in fields else fields["key"].path,
        "name": [fields["name"].path],
        "created": fields["created"].path,
        "fields": {each.path + "[]" * (each.role == "tags"): _field(service, each) for each in fields.values()},
    }
    if entity.parent:
        facts["within" if entity.placement == "nested" else "belongs_to"] = entity.parent.name
    return facts


def _field(service: Service, field: Field) -> dict:
    facts: dict = {"type": field.type}
    if field.target:
        facts["is"] = _key_of(field.target, service.name)
    if field.embedded:
        facts["as"] = field.label
    if field.values:
        facts["values"] = list(field.values)
    if field.nullable:
        facts["nullable"] = True
    if field.role == "priority":
        facts["order"] = list(field.values)
    if field.type == "time" and service.style.times in ("s", "ms"):
        facts["unit"] = service.style.times
    return facts


def _tool(operation: Operation) -> dict:
    facts = {"effect": "write" if operation.kind == "write" else "read", "returns": _returns(operation)}
    parameters = {each.name: _parameter(each, operation.entity.source) for each in operation.parameters}
    if parameters := {name: stated for name, stated in parameters.items() if stated}:
        facts["parameters"] = parameters
    return facts | ({"paging": operation.paging.facts()} if operation.paging else {})


def _returns(operation: Operation) -> list[dict]:
    entity, is_one = operation.entity, operation.kind in ("read", "me")
    if not (is_one or operation.kind == "list" or operation.only):
        return []
    rows = {"entity": entity.name, "at": operation.rows_at if is_one else f"{operation.rows_at}[]"}
    rows["covers"] = "one" if is_one else "all" if operation.only is None or operation.named else "some"
    if operation.named:
        rows["as"] = operation.named
    if operation.newest_first:
        rows["order"] = f"-{entity.fields['created'].path}"
    if not is_one and (lacks := [field.path for field in entity.fields.values() if not field.listed]):
        rows["lacks"] = lacks
    if not entity.preview:
        return [rows]
    path, child = entity.preview
    return [rows, {"entity": child.name, "at": f"{rows['at']}.{path}[]".lstrip("."), "covers": "some"}]


def _parameter(each: Parameter, source: str) -> dict:
    if each.role == "sort":
        sorts = {"-" * descends + field.path: value for value, (field, descends) in each.sorts.items()}
        return {"sorts": {} if each.ignored else sorts}
    if each.role == "search":
        return {"searches": [each.field.path]}
    facts: dict = {"is": _key_of(each.entity, source)} if each.entity else {}
    if each.role == "filter":
        facts |= {"filters": "none"} if each.ignored else {"filters": each.field.path, "op": each.op}
    return facts | ({} if each.widest is None else {"widest": each.widest})
