import jsonschema
import pytest

from helpers import operation, parameter, record, spec
from toolpath import InputError
from toolpath_ingest.entities.infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources


def tools(source, **options):
    found = [tool for each in read_sources(source, ReadOptions(**options)) for tool in each.tools]
    infer(found)
    return found


def test_exports_rename_arguments_and_take_them_back():
    body = record(tags={"type": "object"}, **{"e-mail": "string"}) | {"required": ["e-mail"]}
    (tool,) = tools(
        spec({"/a": {"post": operation("a", parameters=[parameter("page[size]", kind="integer")], body=body)}})
    )
    strict = tool.export("openai-responses", strict=True)
    assert strict["parameters"]["required"] == ["page_size", "tags", "e_mail"]
    written = {"page_size": None, "tags": '{"a": 1}', "e_mail": "x"}
    jsonschema.validate(written, strict["parameters"])
    assert tool.restore_arguments(written) == {"tags": {"a": 1}, "e-mail": "x"}
    with pytest.raises(InputError, match="Unknown provider"):
        tool.export("acme")
