import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from drafts import drafted_alone
from helpers import SHOP, Loopback, operation, parameter, record, spec
from toolpath import LimitError, SourceError, ToolpathError
from toolpath_ingest.documents.parsing import decode, parse
from toolpath_ingest.readers.sources import ReadOptions, read_sources

TEXT = st.text(st.characters(exclude_categories=("Cs", "Cc", "Zl", "Zp", "Cn")), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(TEXT.filter(lambda key: key != "<<"), inner, max_size=3)
    ),
)


def read(source, **options):
    return read_sources(source, ReadOptions(**options))


def dumped(source):
    return [tool.model_dump() for tool in read(source)[0].tools]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("form", ["yaml", "json"])
def test_encoding_line_ends_and_extension_change_nothing(tmp_path, encoding, form):
    document = yaml.safe_load(SHOP.read_text().replace("Refund an order", "Refund a café order"))
    text = (
        yaml.safe_dump(document, allow_unicode=True, sort_keys=False)
        if form == "yaml"
        else json.dumps(document, indent=1, ensure_ascii=False)
    )
    (tmp_path / "shop.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert dumped(tmp_path / "shop.txt") == dumped(document)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@given(TEXT)
def test_any_text_survives_with_a_byte_order_mark_and_without(encoding, text):
    assert {decode(f"{mark}a: {text}.".encode(encoding), "it") for mark in ("", "\ufeff")} == {f"a: {text}."}


def test_required_as_text():
    parameters = [parameter("a") | {"required": "false"}, parameter("b") | {"required": "true"}]
    assert read(spec({"/x": {"get": operation("x", parameters=parameters)}}))[0].tools[0].parameters["required"] == [
        "b"
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"# only a comment\n", "is empty"),
        (b"<!DOCTYPE html><html>Sign in</html>", "HTML"),
        (b'{"openapi": "3.0.0", "paths": {"/a": {"get', "truncated"),
        (b"openapi: 3.0.0\ninfo: {title: x}\n", "truncated"),
        (b"a: [1, 2\nb: }\n\nc: 1\n", "not valid YAML"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        (b'{"hello": 1}', "neither an OpenAPI"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, cause):
    (tmp_path / "api").write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        read(tmp_path / "api")


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000 + "]" * 100_000,
        "a: " + "[" * 100_000,
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    ],
    ids=["deep-json", "deep-yaml", "aliases"],
)
def test_limits(text):
    with pytest.raises(LimitError, match="limit of"):
        parse(text.encode(), "it")


def test_size_limit(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(65 << 20)
    with pytest.raises(LimitError, match="64 MB"):
        read(tmp_path / "big.json")


@given(st.dictionaries(st.just("key"), VALUES, min_size=1))
def test_any_value_survives_yaml_and_json(value):
    assert parse(json.dumps(value).encode(), "it") == value
    assert parse(f"key: {json.dumps(value['key'], ensure_ascii=False)}".encode(), "it") == value


@given(st.data())
def test_a_damaged_document_loads_or_is_refused_clearly(data):
    document = parse(SHOP.read_bytes(), "shop")
    node = document
    while isinstance(
        child := node[key := data.draw(st.sampled_from([*node] if isinstance(node, dict) else range(len(node))))],
        dict | list,
    ):
        if not child or data.draw(st.integers(0, 5)) == 0:
            break
        node = child
    node[key] = data.draw(VALUES)
    try:
        source = read(document)[0]
        assert len(drafted_alone(source).tool_rows) == len(
            [tool.export("openai", strict=True) for tool in source.tools]
        )
    except ToolpathError as error:
        assert str(error)


def test_a_broken_operation_or_reference_is_a_located_warning():
    paths = {"/a": {"get": operation("a", returns={"$ref": "#/nowhere"}), "put": "oops"}, "/b": {"get": operation("b")}}
    source = read(spec(paths))[0]
    assert [tool.name for tool in source.tools] == ["a", "b"]
    assert {(each.code, each.where) for each in source.warnings} == {
        ("broken_ref", "GET /a"),
        ("broken_operation", "PUT /a"),
    }


def test_references_stay_inside_unless_allowed(tmp_path, api):
    api.replies["/far.json"] = record(far="string")
    (tmp_path / "near.json").write_text(json.dumps(record(near="string")))
    (tmp_path / "api").mkdir()
    returns = {"allOf": [{"$ref": "../near.json"}, {"$ref": f"{api.url}/far.json"}]}
    (tmp_path / "api" / "x.json").write_text(json.dumps(spec({"/a": {"get": operation("a", returns=returns)}})))
    source = read(tmp_path / "api" / "x.json")[0]
    assert (source.tools[0].output_schema, len(source.warnings), api.received) == (None, 2, [])
    allowed = read(tmp_path / "api" / "x.json", allow_outside_refs=True)[0]
    assert set(allowed.tools[0].output_schema["properties"]) == {"near", "far"}


def test_schemas_that_all_refer_to_each_other_stay_small():
    links = {f"s{n}": {"$ref": f"#/components/schemas/S{n}"} for n in range(20)}
    schemas = {f"S{n}": record(id="string", **links) for n in range(20)}
    paths = {"/a": {"post": operation("a", returns=links["s0"], body=links["s0"])}}
    tool = read(spec(paths, components={"schemas": schemas}))[0].tools[0]
    assert len(tool.model_dump_json()) < 100_000
    assert "s1.id" in [each.path for each in tool.metadata.api_contract.produces]


def test_polymorphic_bodies_offer_every_variant():
    body = {
        "oneOf": [
            record(kind="string", bark="boolean") | {"required": ["kind", "bark"]},
            record(kind="string", purr="boolean") | {"required": ["kind"]},
        ]
    }
    parameters = read(spec({"/pets": {"post": operation("add", body=body)}}))[0].tools[0].parameters
    assert (set(parameters["properties"]), parameters["required"]) == ({"kind", "bark", "purr"}, ["kind"])


def test_a_swagger_ui_page_leads_to_its_document(api):
    api.replies["/docs/"] = '<html><script src="./swagger-initializer.js"></script></html>'
    api.replies["/docs/swagger-initializer.js"] = 'SwaggerUIBundle({url: "/v3/api-docs"})'
    api.replies["/v3/api-docs"] = spec({"/a": {"get": operation("a")}})
    source = read(f"{api.url}/docs/", headers={"X-Key": "k"})[0]
    assert source.tools[0].metadata.openapi.servers[0].url == f"{api.url}/"
    assert [request.headers["x-key"] for request in api.received] == ["k"] * 3


def test_a_folder_never_runs_its_python_files(tmp_path):
    (tmp_path / "tools.py").write_text("raise SystemExit")
    (tmp_path / "shop.yaml").write_bytes(SHOP.read_bytes())
    assert [source.name for source in read(tmp_path)] == ["shop"]


def test_operations_with_equal_schemas_share_no_data_and_each_hears_of_a_broken_reference():
    paths = {f"/{name}": {"get": operation(name, returns=record(id="string"))} for name in "abc"}
    paths |= {f"/{name}": {"get": operation(name, returns={"$ref": "#/nowhere"})} for name in "de"}
    source = read(spec(paths))[0]
    for tool in source.tools[:2]:
        tool.output_schema["properties"]["id"]["type"] = "changed"
    assert source.tools[2].output_schema["properties"] == {"id": {"type": "string"}}
    assert [each.where for each in source.warnings] == ["GET /d", "GET /e"]


def test_a_link_reads_its_pointer_s_escapes():
    links = {"next": {"operationId": "b", "parameters": {"id": "$response.body#/rows/0/a~1b"}}}
    paths = {"/a": {"get": operation("a") | {"responses": {"200": {"links": links}}}}, "/b": {"get": operation("b")}}
    assert read(spec(paths))[0].tools[0].metadata.api_contract.links[0].path == "rows[].a/b"


def test_a_referenced_file_past_a_limit_fails_the_ingest(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 200 + "]" * 200)
    paths = {"/a": {"get": operation("a", returns={"$ref": "deep.json"})}}
    (tmp_path / "api.json").write_text(json.dumps(spec(paths)))
    with pytest.raises(LimitError, match="nested deeper"):
        read(tmp_path / "api.json")


def test_a_redirect_to_another_host_gets_no_headers(api):
    with Loopback() as other:
        other.replies["/api.json"] = spec({"/a": {"get": operation("a")}}, servers=[{"url": "http://[host]/v1"}])
        api.replies["/moved"] = lambda _: (302, "", {"Location": f"{other.url}/api.json"})
        assert [tool.name for tool in read(f"{api.url}/moved", headers={"X-Key": "k"})[0].tools] == ["a"]
        assert ["x-key" in request.headers for request in api.received + other.received] == [True, False]


def test_a_malformed_url_is_a_source_error(api):
    api.replies["/moved"] = lambda _: (302, "", {"Location": "http://["})
    for url in ("http://[", f"{api.url}/moved"):
        with pytest.raises(SourceError, match="not valid"):
            read(url)
