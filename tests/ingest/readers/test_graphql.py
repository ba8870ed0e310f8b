import json

import graphql
import pytest

from helpers import FIXTURES, operation, spec
from toolpath import LimitError, SourceError
from toolpath.running.graphql import body_of
from toolpath_cypher.errors import FindError
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources

APIARY = FIXTURES / "apiary" / "apiary.graphql"
SDL = APIARY.read_text(encoding="utf-8")


def tools_in(source):
    return {tool.name: tool for each in read_sources(source, ReadOptions()) for tool in each.tools}


@pytest.fixture
def tools_of(tmp_path):
    def read(text):
        (tmp_path / "schema.txt").write_text(text, encoding="utf-8")
        return tools_in(tmp_path / "schema.txt")

    return read


def test_each_field_is_a_tool_of_that_name():
    assert {name: tool.effect for name, tool in tools_in(APIARY).items()} == {
        **dict.fromkeys(["hives", "hive", "search", "hiveCount"], "read"),
        **dict.fromkeys(["renameHive", "inspectHive", "addNote", "removeFrame"], "write"),
    }


def test_an_input_object_is_a_schema():
    schema = tools_in(APIARY)["inspectHive"].parameters["properties"]["input"]
    assert schema["required"] == ["hiveId"]
    assert schema["properties"]["note"] == {"type": "string", "default": "none"}
    assert schema["properties"]["followUp"] == {"type": "object"}


def test_the_id_of_an_interface_is_that_of_any_of_its_types(tools_of):
    tools = tools_of("""
        interface Weighable { id: ID! }
        type Hive implements Weighable { id: ID! }
        type Jar implements Weighable { id: ID! }
        input NoteInput { subjectId: ID! @takes(types: ["Jar"]) }
        type Query { hives: [Hive] jars: [Jar] }
        type Mutation { weigh(weighableId: ID!): Int note(input: NoteInput!): Int }
    """)
    facts = infer(list(tools.values())).map.tools
    assert facts["weigh"].parameters["weighableId"].is_ == ["hive.id", "jar.id"]
    assert [each.is_ for each in facts["note"].parameters.values() if each.is_] == [["jar.id"]]


@pytest.mark.parametrize(
    ("field", "group"),
    [
        ("hives", "type HiveMutations { burnAll: Int }"),
        ("hives", "type HiveApi { burnAll: Int feedAll: Int rename(id: ID!): Hive }"),
        ("hives(site: ID!)", "type HiveMutation { burnAll: Int rename(id: ID!): Hive }"),
    ],
)
def test_a_group_of_mutations_gives_tools_and_runs_none_by_default(field, group, tmp_path):
    sdl = f"type Query {{ a: Int }} type Hive {{ id: ID! }} type Mutation {{ {field}: {group.split()[1]}! }} {group}"
    (tmp_path / "schema.graphql").write_text(sdl)
    (source,) = read_sources(tmp_path / "schema.graphql", ReadOptions())
    _, tool, burn, *_ = source.tools
    assert (burn.name, burn.operation, burn.effect, source.warnings) == ("hives_burnAll", "hives.burnAll", "write", [])
    assert body_of(burn, {})["query"].endswith("{ hives { burnAll } }")
    assert "selection" in tool.parameters["required"]
    assert "burnAll: Int" in tool.parameters["properties"]["selection"]["description"]
    assert "burnAll" not in body_of(tool, {})["query"]
    assert body_of(tool, {"selection": "burnAll"})["query"].endswith("{ hives { burnAll } }")


def test_groups_that_hold_each_other_are_opened_once(tmp_path):
    (tmp_path / "schema.graphql").write_text("""
        type Query { a: Int } type Mutation { hives: HiveOps again: Mutation }
        type HiveOps { burn: Int frames: FrameOps } type FrameOps { melt: Int hives: HiveOps query: Query }
    """)
    (source,) = read_sources(tmp_path / "schema.graphql", ReadOptions())
    assert [tool.name for tool in source.tools] == ["a", "hives", "again", "hives_burn", "hives_frames_melt"]
    assert [each.where for each in source.warnings] == ["again", "hives.frames.hives"]


def test_a_name_is_never_sent_to_node_as_an_id(catalog, tmp_path):
    (tmp_path / "boards.graphql").write_text("""
        interface Node { id: ID! }
        type Board implements Node { id: ID! name: String! cards: [Card!]! }
        type Card implements Node { id: ID! title: String! }
        type Query { boards: [Board!]! node(id: ID!): Node }
        type Mutation { archiveCard(id: ID!): Card }
    """)
    catalog.ingest(tmp_path / "boards.graphql")
    with pytest.raises(FindError, match="every card"):
        catalog.resolve([{"name": "archiveCard", "arguments": {"id": {"find": "card", "name": "Roadmap"}}}])


def test_a_payload_is_no_group_of_mutations(tools_of):
    tools = tools_of("""
        type Query { hive(id: ID!): Hive }
        type Hive { id: ID! photo(size: Int!): String }
        type AddHiveMutation { ok: Boolean hive: Hive edge(orderBy: String): String }
        type Mutation { addHive(name: String): AddHiveMutation reset: Query swarm: Hive }
    """)
    assert [name for name, tool in tools.items() if "selection" in tool.parameters.get("required", ())] == []


def test_introspection_reads_as_the_sdl_does():
    result = graphql.introspection_from_schema(graphql.build_schema(SDL))
    assert tools_in(result) == tools_in({"data": result}) == tools_in(APIARY)


def test_a_default_selection_leaves_out_secrets_but_not_the_fields_about_them(tools_of):
    fields = "id: ID, nonce: Int, credentialId: ID, otpEnabled: Boolean, otp: String, passwordHash: String"
    tool = tools_of(f"type Job {{ {fields} }} type Query {{ jobs: [Job] }}")["jobs"]
    assert set(tool.metadata.graphql["selection"].split()) == {"id", "nonce", "credentialId", "otpEnabled"}


def test_every_default_selection_is_valid_and_holds_no_password():
    schema = graphql.build_schema(SDL)
    for tool in tools_in(APIARY).values():
        query = body_of(tool, dict.fromkeys(tool.parameters.get("required", ()), "x"))["query"]
        assert graphql.validate(schema, graphql.parse(query)) == []
        assert "password" not in query


def test_a_cyclic_schema_gives_tools_of_a_size_that_does_not_grow_with_it(tools_of):
    def largest_tool(types):
        def members(prefix, at):
            return " ".join(f"to{step}: {prefix}{(at * 7 + step) % types:03}" for step in range(14))

        lines = [
            f"type T{at:03} {{ id: ID {members('T', at)} }} input F{at:03} {{ {members('F', at)} }}"
            for at in range(types)
        ]
        tools = tools_of("\n".join([*lines, "type Query { thing(where: F001): T001 }"]))
        return len(tools["thing"].model_dump_json())

    assert largest_tool(300) < 1.1 * largest_tool(60) < 60_000


def test_a_folder_of_modules_is_one_schema(tmp_path):
    (tmp_path / "a.graphql").write_text("type Query { a: B }")
    (tmp_path / "b.graphqls").write_text("type Query { b: B } extend type Mutation { c: Int } type B { id: ID }")
    (tmp_path / "client.gql").write_text("query { a { id } }")
    assert [[tool.name for tool in each.tools] for each in read_sources(tmp_path, ReadOptions())] == [["a", "b", "c"]]
    (tmp_path / "c.graphql").write_text("type C {\n  x Int\n}")
    with pytest.raises(SourceError, match=r"c\.graphql is not valid GraphQL, at line 2"):
        tools_in(tmp_path)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (SDL[:300], SourceError, "truncated"),
        ("type Query { a: Missing }", SourceError, "Unknown type.*Missing"),
        ("type Thing { a: Int }", SourceError, "no Query or Mutation"),
        (json.dumps({"__schema": {"types": [{}]}}), SourceError, "not a whole GraphQL introspection"),
        ("type Query { a: " + "[" * 5000 + "Int" + "]" * 5000 + " }", LimitError, "nested deeper"),
        ("type Query { " + "a:Int " * 500_001 + "}", LimitError, "500,000 fields"),
    ],
    ids=["truncated", "unknown-type", "no-root", "introspection", "deep", "large"],
)
def test_a_bad_schema_names_its_fault(tools_of, text, error, message):
    with pytest.raises(error, match=message):
        tools_of(text)


def test_a_scrap_of_a_schema_does_not_keep_the_api_beside_it_out(tmp_path):
    (tmp_path / "types.graphql").write_text("type Thing { a: Int }")
    (tmp_path / "api.json").write_text(json.dumps(spec({"/a": {"get": operation("getA")}})))
    (source,) = read_sources(tmp_path, ReadOptions(as_one=True))
    assert ([tool.name for tool in source.tools], [each.code for each in source.warnings]) == (
        ["getA"],
        ["unreadable_file"],
    )


def test_a_nested_connection_names_the_defaults_that_hide_rows(tools_of):
    hiding = "activeOnly: Boolean = true includeDrafts: Boolean = false states: [State] = [OPEN] state: State = OPEN"
    others = "onlyMine: Boolean = false includeOld: Boolean = true kinds: [State] = [OPEN, SHUT] order: State = OPEN"
    tools = tools_of(f"""
        type Query {{ hive(id: ID!): Hive }} enum State {{ OPEN SHUT }}
        type Hive {{ id: ID! frames(first: Int = 9 after: String {hiding} {others}): Frames }}
        type Frames {{ nodes: [Hive] pageInfo: PageInfo }} type PageInfo {{ endCursor: String }}
    """)
    found = tools["hive"].metadata.graphql["connections"]["frames"]["default_filters"]
    assert found == ["activeOnly", "includeDrafts", "states", "state"]


def test_an_argument_of_type_id_takes_the_id_and_not_a_string_of_its_name(tools_of):
    tools = tools_of("""
        type Trace { id: ID! traceId: String! name: String }
        type Query { traces: [Trace] } type Mutation { deleteTraces(traceIds: [ID!]!): Int }
    """)
    assert infer(list(tools.values())).map.tools["deleteTraces"].parameters["traceIds"].is_ == ["trace.id"]
