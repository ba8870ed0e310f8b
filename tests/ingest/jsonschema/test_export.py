import jsonschema
import pytest

from helpers import operation, parameter, record, spec
from toolpath import InputError
from toolpath_ingest.inference.infer import infer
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


NULLABLE = {"type": "string", "nullable": True}


def tool_taking(body, media_type="application/json", **rest):
    request = {"content": {media_type: {"schema": body}}}
    return tools(spec({"/a": {"patch": operation("a", requestBody=request, **rest)}}))[0]


def test_a_null_that_clears_a_field_is_kept():
    tool = tool_taking(
        record(due=NULLABLE, title="string", owner=record(team=NULLABLE)), parameters=[parameter("v", nullable=True)]
    )
    written = {"due": None, "title": None, "owner": {"team": None}, "v": None}
    assert tool.restore_arguments(written) == {"due": None, "owner": {"team": None}}
    patch = tool_taking(record(title="string"), "application/merge-patch+json")
    assert patch.restore_arguments({"title": None}) == {"title": None}


@pytest.mark.parametrize(
    ("outer", "inner", "meant"),
    [(None, [], {"owner": {}}), (["due_on"], ["team"], {"due-on": None, "owner": {"team": None}})],
)
def test_in_strict_mode_only_a_listed_null_clears(outer, inner, meant):
    tool = tool_taking(record(**{"due-on": NULLABLE}, note=NULLABLE, owner=record(team=NULLABLE)))
    written = {"due_on": None, "note": None, "owner": {"team": None, "set_to_null": inner}, "set_to_null": outer}
    jsonschema.validate(written, tool.export("openai-responses", strict=True)["parameters"])
    assert tool.restore_arguments(written) == meant


def test_strict_mode_gets_no_literal_that_openai_refuses():
    size, gap = ({"type": "string", "enum": values} for values in (['12"', "A4"], ["\n", ","]))
    tool = tool_taking(record(size=size, gap=gap, odd=record(**{'a"b': "string"})))
    strict = tool.export("openai-responses", strict=True)["parameters"]["properties"]
    assert strict["size"] == {"type": ["string", "null"], "description": 'One of ["12\\"", "A4"].'}
    assert ("enum" in strict["gap"], strict["odd"]["type"]) == (False, ["string", "null"])
