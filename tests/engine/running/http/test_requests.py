"""What goes on the wire, held against the OpenAPI specification."""

import base64
import email
import json
from urllib.parse import parse_qsl, unquote
from xml.etree import ElementTree

import pytest

from helpers import array, operation, parameter, record
from toolpath import RunError
from toolpath.running.executor import IDEMPOTENCY_KEY
from toolpath.running.media import media_block
from toolpath_ingest.readers.sources import ReadOptions, read_sources

FORM = "application/x-www-form-urlencoded"
FILE = {"type": "string", "format": "binary"}
PNG = b"\x89PNG\r\n\x1a\n\0\xff"


def body(media_type, schema, **rest):
    return {"requestBody": {"content": {media_type: {"schema": schema, **rest}}}}


def parts_of(request):
    message = email.message_from_bytes(f"Content-Type: {request.headers['content-type']}\n\n".encode() + request.body)
    return [
        (part.get_param("name", header="content-disposition"), part.get_filename(), part["content-type"], content)
        for part in message.get_payload()
        for content in [part.get_payload(decode=True)]
    ]


def test_null_clears_a_field(tool_of, sent):
    fields = record(due={"type": "string", "nullable": True}, title="string")
    assert json.loads(sent(tool_of(body=fields), {"due": None}).body) == {"due": None}
    assert sent(tool_of(**body(FORM, fields)), {"due": None, "title": None}).body == b"due="


def test_an_optional_body_goes_as_an_empty_object(tool_of, sent):
    assert sent(tool_of(body=record(title="string")), {}).body == b"{}"
    assert sent(tool_of(), {}).body == b""


def test_numbers_go_as_plain_digits(tool_of, sent):
    parameters = [parameter("since", kind="integer"), parameter("X-Id", "header", "integer")]
    tool = tool_of(parameters=[*parameters, parameter("step", kind="number")], body=record(ids=array("integer")))
    request = sent(tool, {"since": 1.7e18, "X-Id": 48200731.0, "step": 1e-7, "ids": [7.0, 2**62 + 1]})
    assert request.target == "/it?since=1700000000000000000&step=0.0000001"
    assert (request.headers["x-id"], request.body) == ("48200731", b'{"ids": [7, 4611686018427387905]}')
    with pytest.raises(RunError, match="NaN"):
        sent(tool, {"ids": [float("nan")]})


def test_objects_in_a_form_stay_apart(tool_of, sent):
    place = record(city="string")
    schema = record(origin=place, target=place, meta=place, stops=array(place))
    tool = tool_of(**body(FORM, schema, encoding={"meta": {"style": "deepObject"}}))
    arguments = {"origin": {"city": "A"}, "target": {"city": "B"}, "meta": {"city": "C"}, "stops": [{"city": "D"}]}
    assert parse_qsl(sent(tool, arguments).body.decode()) == [
        ("origin", '{"city":"A"}'),
        ("target", '{"city":"B"}'),
        ("meta[city]", "C"),
        ("stops", '{"city":"D"}'),
    ]


def test_an_xml_body(tool_of, sent):
    pet = record(
        id={"type": "integer", "xml": {"attribute": True}},
        name={"type": "string", "xml": {"prefix": "p", "namespace": "urn:pets"}},
        photos=array({"type": "string", "xml": {"name": "url"}}) | {"xml": {"wrapped": True}},
        tag=array("string"),
        sold="boolean",
    )
    tool = tool_of(schemas={"Pet": pet}, **body("application/xml", {"$ref": "#/components/schemas/Pet"}))
    request = sent(tool, {"sold": False, "tag": ["a", "b"], "photos": ["u"], "name": "R&D <é>", "id": 7})
    assert request.headers["content-type"] == "application/xml"
    assert request.body.decode().partition("\n")[2] == (
        '<Pet id="7"><p:name xmlns:p="urn:pets">R&amp;D &lt;é&gt;</p:name><photos><url>u</url></photos>'
        "<tag>a</tag><tag>b</tag><sold>false</sold></Pet>"
    )
    assert "xml" not in json.dumps(tool.parameters)
    assert ElementTree.fromstring(sent(tool, {"tag": ["a\r\nb"]}).body)[0].text == "a\r\nb"
    for wrong in ({"a><b": 1}, {"name": "\0"}):
        with pytest.raises(RunError, match="XML"):
            sent(tool, wrong)


@pytest.mark.parametrize(
    ("media_type", "value", "query"),
    [
        ("application/json", {"n": [1, 2], "q": "a&b"}, "%7B%22n%22%3A%5B1%2C2%5D%2C%22q%22%3A%22a%26b%22%7D"),
        (FORM, {"n": [1, 2], "q": "a&b"}, "n=1&n=2&q=a%26b"),
        ("application/jsonpath", "$.a", "%24.a"),
    ],
)
def test_a_whole_query_string(tool_of, sent, media_type, value, query):
    tool = tool_of("get", parameters=[{"name": "all", "in": "querystring", "content": {media_type: {"schema": {}}}}])
    assert sent(tool, {"all": value}).target == f"/it?{query}"


def test_a_parameter_with_a_media_type(tool_of, sent):
    tool = tool_of("get", parameters=[{"name": "f", "in": "query", "content": {"application/json": {"schema": {}}}}])
    assert unquote(sent(tool, {"f": {"a": ["é"]}}).target) == '/it?f={"a":["é"]}'


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        ({"file": "a,b", "file_filename": "sales.csv"}, ("sales.csv", "text/csv", b"a,b")),
        ({"file": "a,b", "fileName": "sales.csv"}, ("sales.csv", "text/csv", b"a,b")),
        ({"file": "a,b"}, ("upload.txt", "application/octet-stream", b"a,b")),
        ({"file": f"data:image/png;base64,{base64.b64encode(PNG).decode()}"}, ("upload.png", "image/png", PNG)),
        ({"file": media_block(PNG, "image/png", "")}, ("upload.png", "image/png", PNG)),
    ],
)
def test_an_upload_has_a_name_and_a_type(tool_of, sent, arguments, part):
    tool = tool_of(**body("multipart/form-data", record(file=FILE, fileName="string")))
    assert parts_of(sent(tool, arguments))[0] == ("file", *part)


def test_several_files_and_fields(tool_of, sent):
    tool = tool_of(**body("multipart/form-data", record(files=array(FILE), meta=record(a="integer"))))
    arguments = {"files": ["1", "2"], "files_filename": ["a.txt", "b.json"], "meta": {"a": 1}}
    assert parts_of(sent(tool, arguments)) == [
        ("files", "a.txt", "text/plain", b"1"),
        ("files", "b.json", "application/json", b"2"),
        ("meta", None, "application/json", b'{"a":1}'),
    ]


@pytest.mark.parametrize(
    ("media_type", "schema", "value", "sent_as", "content"),
    [
        ("application/x-ndjson", array({}), [{"a": 1}, 2], "application/x-ndjson", b'{"a":1}\n2\n'),
        ("application/x-ndjson", {"type": "string"}, "1\n2\n", "application/x-ndjson", b"1\n2\n"),
        ("text/plain", {"type": "string"}, "é", "text/plain", "é".encode()),
        ("image/*", FILE, media_block(PNG, "image/png", ""), "image/png", PNG),
        ("*/*", {"type": "string"}, "a", "application/json", b'"a"'),
    ],
)
def test_a_whole_body(tool_of, sent, media_type, schema, value, sent_as, content):
    request = sent(tool_of(**body(media_type, schema)), {"body": value})
    assert (request.headers["content-type"], request.body) == (sent_as, content)


@pytest.mark.parametrize(
    ("declared", "base"),
    [
        ({"host": "h.test", "basePath": "/v1"}, "http://h.test/v1"),
        ({"host": "h.test", "schemes": ["http", "https"]}, "https://h.test"),
        ({"basePath": "/v1"}, "http://HERE/v1"),
        ({"schemes": ["https"]}, "https://HERE"),
    ],
)
def test_swagger_takes_what_it_leaves_out_from_its_own_address(api, declared, base):
    api.replies["/api.json"] = {"swagger": "2.0", "paths": {"/it": {"get": operation("it")}}, **declared}
    (tool,) = read_sources(f"{api.url}/api.json", ReadOptions())[0].tools
    assert tool.metadata.openapi.servers[0].url == base.replace("HERE", api.url.removeprefix("http://"))


def test_quoted_values_take_their_schemas_type(tool_of):
    declared = record(
        limit={"type": "integer", "default": "10", "maximum": "50", "enum": ["10", 50]},
        rate={"allOf": [{"type": "number"}], "default": "0.5"},
        all={"type": "boolean", "default": "false"},
        code={"type": "string", "default": "007", "enum": ["007", 2]},
    )
    assert tool_of(body=declared).parameters["properties"] == {
        "limit": {"type": "integer", "default": 10, "maximum": 50, "enum": [10, 50]},
        "rate": {"type": "number", "default": 0.5},
        "all": {"type": "boolean", "default": False},
        "code": {"type": "string", "default": "007", "enum": ["007", "2"]},
    }


def test_an_idempotency_key_is_sent_where_it_is_declared(tool_of, sent):
    header = tool_of(parameters=[parameter("Idempotency-Key", "header", required=True)])
    field = tool_of(body=record(idempotency_key={"type": "string", "maxLength": 3}))
    lookup = tool_of("get", parameters=[parameter("idempotency_key")])
    assert "required" not in header.parameters
    assert sent(header, {}).headers["idempotency-key"] != sent(header, {}).headers["idempotency-key"]
    outer = IDEMPOTENCY_KEY.set("run-1")
    try:
        assert sent(header, {}).headers["idempotency-key"] == "run-1"
        assert sent(header, {"Idempotency-Key": "mine"}).headers["idempotency-key"] == "mine"
        assert len(json.loads(sent(field, {}).body)["idempotency_key"]) == 3
        assert (sent(lookup, {}).target, "idempotency-key" in sent(tool_of(), {}).headers) == ("/it", False)
    finally:
        IDEMPOTENCY_KEY.reset(outer)


def test_a_preset_is_sent_unless_the_caller_gives_a_value(tool_of, sent):
    tool = tool_of("get", parameters=[parameter("v")])
    tool.metadata.api_contract.consumes[0].preset = "2"
    assert (sent(tool, {}).target, sent(tool, {"v": "3"}).target) == ("/it?v=2", "/it?v=3")
