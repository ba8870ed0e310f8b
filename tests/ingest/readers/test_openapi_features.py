from helpers import array, operation, parameter, record, spec
from toolpath_ingest.readers.sources import ReadOptions, read_sources


def read(document):
    (source,) = read_sources(document, ReadOptions())
    return {tool.name: tool for tool in source.tools}, [each.code for each in source.warnings]


def test_a_link_names_its_target_by_id_or_by_pointer():
    listing = operation("listHives", returns=record(items=array(record(id="integer"))))
    listing["responses"]["200"]["links"] = {
        "byId": {"operationId": "getHive", "parameters": {"path.id": "$response.body#/items/0/id"}},
        "byPointer": {"operationRef": "#/paths/~1hives~1%7Bid%7D/get", "parameters": {"id": "$response.body#/top"}},
        "dangling": {"operationId": "gone", "parameters": {"id": "$response.body#/id"}},
    }
    one = operation("getHive", parameters=[parameter("id", "path")])
    tools, warnings = read(spec({"/hives": {"get": listing}, "/hives/{id}": {"get": one}}))
    links = [(each.operation, each.parameter, each.path) for each in tools["listHives"].metadata.api_contract.links]
    assert links[:2] == [("GET /hives/{id}", "id", "items[].id"), ("GET /hives/{id}", "id", "top")]
    assert warnings == ["broken_link"]


def test_a_body_with_a_discriminator_takes_the_members_of_its_subtypes():
    pet = {"$ref": "#/components/schemas/Pet"}
    schemas = {
        "Pet": record(kind="string") | {"required": ["kind"], "discriminator": {"propertyName": "kind"}},
        "Cat": {"allOf": [pet, record(lives="integer") | {"required": ["lives"]}]},
        "Dog": {"allOf": [pet, record(tricks="string")]},
    }
    tools, _ = read(spec({"/pets": {"post": operation("addPet", body=pet)}}, components={"schemas": schemas}))
    inputs = tools["addPet"].parameters
    assert ([*inputs["properties"]], inputs["required"]) == (["kind", "lives", "tricks"], ["kind"])


def test_an_example_gives_a_free_form_object_its_members_but_none_of_its_values():
    issue = operation("getIssue", returns=record(a="string", b="string", c="string", fields={"type": "object"}))
    issue["responses"]["200"]["content"]["application/json"]["example"] = '{"fields": {"project": {"id": "P-77"}}}'
    tools, _ = read(spec({"/issue": {"get": issue}}))
    assert "fields.project.id" in [each.path for each in tools["getIssue"].metadata.api_contract.produces]
    assert "P-77" not in tools["getIssue"].model_dump_json()
