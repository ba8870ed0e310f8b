import json
import random

import jsonschema
import pytest

from toolpath_ingest.jsonschema.shapes import merged, schema_of_value
from toolpath_ingest.model.schema import leaves


def types(schema):
    return {path: leaf.get("type") for path, leaf in leaves(schema)}


def test_the_items_of_a_list_are_merged():
    value = {"items": [{"id": 1, "note": None, "tags": []}, {"id": 2.5, "note": "x", "tags": ["a"], "ok": True}]}
    assert types(schema_of_value(value)) == {
        "items[].id": "number",
        "items[].note": ["string", "null"],
        "items[].tags[]": "string",
        "items[].ok": "boolean",
    }


@pytest.mark.parametrize(
    "key", ["4711", "2031-04-01", "cus_9s6XKzkNRi", "U012AB3CD", "OPS-12", "ada@example.com", "0b9f6a1e-77aa-4c1d"]
)
def test_a_map_keyed_by_ids_keeps_no_key(key):
    schema = schema_of_value({key: {"size": 1}})
    assert key not in json.dumps(schema)
    assert types(schema["additionalProperties"]) == {"size": "integer"}


def test_names_with_digits_are_names():
    names = ["sha256", "line1", "iso_3166_1", "IPv4Address", "x509Certificate", "@odata.nextLink", "oauth2"]
    assert list(schema_of_value(dict.fromkeys(names, ""))["properties"]) == names


def test_every_value_fits_its_schema_and_any_merge_of_it():
    chance = random.Random(1)

    def value(depth):
        if depth == 0 or chance.random() < 0.3:
            return chance.choice([None, True, 1, 1.5, "text"])
        if chance.random() < 0.5:
            return [value(depth - 1) for _ in range(chance.randrange(3))]
        return {name: value(depth - 1) for name in chance.sample("abcd", chance.randrange(3))}

    for _ in range(100):
        values = value(4), value(4)
        schema = merged(*map(schema_of_value, values))
        assert all(map(jsonschema.Draft202012Validator(schema).is_valid, values))
