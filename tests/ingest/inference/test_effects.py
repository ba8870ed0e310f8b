import pytest

from helpers import operation, spec
from toolpath_ingest.inference.effects import basis_of
from toolpath_ingest.inference.old_infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources


def tools(source, **options):
    found = [tool for each in read_sources(source, ReadOptions(**options)) for tool in each.tools]
    infer(found)
    return found


@pytest.mark.parametrize(
    ("method", "path", "summary", "effect"),
    [
        ("post", "/search", "Search issues", "read"),
        ("post", "/queries", "Create a query", "write"),
        ("post", "/users/find", "Find or create a user", "write"),
        ("get", "/auth.revoke", "Revokes a token", "write"),
        ("get", "/pulls/{n}/merge", "Check if a pull request is merged", "read"),
        ("purge", "/cache", "The cache", "unknown"),
    ],
)
def test_effects(method, path, summary, effect):
    item = {"additionalOperations": {method: operation("_".join(summary.lower().split()), summary)}}
    assert tools(spec({path: item}))[0].effect == effect


@pytest.mark.parametrize(
    ("method", "path", "summary", "effect", "basis"),
    [
        ("get", "/flows", "List flows", "read", "declared"),
        ("delete", "/flows/{id}", "Delete a flow", "write", "declared"),
        ("get", "/auth.revoke", "Revokes a token", "write", "guessed"),
        ("get", "/recipes/{id}/nutritionLabel", "Recipe nutrition label", "read", "declared"),
        ("post", "/flow_runs/count", "Count Flow Runs", "read", "guessed"),
        ("post", "/flow_runs/paginate", "Paginate Flow Runs", "read", "guessed"),
        ("post", "/flow_runs/history", "Flow Run History", "read", "guessed"),
        ("post", "/flow_runs/filter", "Read Flow Runs", "read", "guessed"),
        ("post", "/events/count-by/{countable}", "Count Account Events", "read", "guessed"),
        ("post", "/markdown", "Render a document", "read", "guessed"),
        ("post", "/filter", "Create filter", "write", "declared"),
        ("post", "/visits/count", "Increment the count", "write", "declared"),
        ("post", "/patients/{id}/history", "Amend the history", "write", "declared"),
        ("post", "/deployments/get_scheduled_flow_runs", "Get Scheduled Flow Runs", "write", "declared"),
        ("post", "/work_queues/{id}/get_runs", "Read Work Queue Runs", "write", "declared"),
        ("post", "/tokens/ephemeral", "Get a token", "write", "declared"),
        ("post", "/query", "Run a SQL query", "unknown", "guessed"),
    ],
)
def test_an_operation_and_who_says_so(method, path, summary, effect, basis):
    [tool] = tools(spec({path: {method: operation("_".join(summary.lower().split()), summary)}}))
    assert (tool.effect, basis_of(tool)) == (effect, basis)


def mcp_tool(name, description, parameters="", **annotations):
    schema = {"type": "object", "properties": {each: {"type": "string"} for each in parameters.split()}}
    return tools([{"name": name, "description": description, "inputSchema": schema, "annotations": annotations}])[0]


@pytest.mark.parametrize(
    ("name", "description", "parameters", "effect"),
    [
        ("query", "Run a read-only SQL query", "sql", "unknown"),
        ("query", "Query the Postgres database", "query", "unknown"),
        ("query", "", "query", "unknown"),
        ("checkout", "Check out the cart", "", "write"),
        ("git_checkout", "Check out a branch", "branch", "write"),
        ("convert_lead", "Convert a lead", "lead_id", "unknown"),
        ("convert_lead", "", "", "unknown"),
        ("download_file", "Download a file", "url", "write"),
        ("flag_as_read", "", "id", "write"),
        ("fetch_mail", "Fetch the mail and delete it", "", "write"),
        ("get_page", "Get a page", "url output_path", "unknown"),
        ("get_next_task", "Get the next task", "", "unknown"),
        ("get_link", "Creates a link to share", "", "unknown"),
        ("get_checkout", "Get a checkout", "id", "read"),
        ("download_status", "Get the status of a download", "id", "read"),
        ("convert_currency", "Convert an amount", "amount to", "read"),
        ("search_docs", "Search the SQL manual", "query", "read"),
        ("list_tables", "List the tables of the SQL database", "", "read"),
    ],
)
def test_a_function_reads_only_if_nothing_speaks_against_it(name, description, parameters, effect):
    tool = mcp_tool(name, description, parameters)
    assert (tool.effect, basis_of(tool)) == (effect, "guessed")


def test_an_annotation_outranks_the_words():
    found = [mcp_tool("query", "Run SQL", "sql", readOnlyHint=True), mcp_tool("get_mail", "", readOnlyHint=False)]
    assert [(tool.effect, basis_of(tool)) for tool in found] == [("read", "declared"), ("write", "declared")]


def test_a_guess_stays_a_guess_in_the_catalog_until_a_person_settles_it(catalog):
    def definition(name, **rest):
        return {"name": name, "description": name.replace("_", " "), "inputSchema": {"type": "object"}, **rest}

    def published():
        return {tool.name: tool.export("mcp").get("annotations", {}).get("readOnlyHint") for tool in catalog.tools()}

    def offered(read_only):
        return {hit.tool.name for hit in catalog.restrict(read_only=read_only).search("list the notes and tags")}

    catalog.ingest([definition("list_notes"), definition("list_tags", annotations={"readOnlyHint": True})])
    assert published() == {"list_notes": None, "list_tags": True}
    assert (offered(True), offered("strict")) == ({"list_notes", "list_tags"}, {"list_tags"})
    catalog.set_effect("list_notes", "read")
    assert catalog.tool("list_notes").effect_basis == "manual"
    assert (published()["list_notes"], offered("strict")) == (True, {"list_notes", "list_tags"})


@pytest.mark.parametrize(
    ("name", "description", "effect"),
    [
        ("search_replace", "Search and replace", "write"),
        ("list_item", "List an item for sale", "unknown"),
        ("list_roles", "List a user's roles", "read"),
    ],
)
def test_a_reading_verb_may_lead_to_a_write(catalog, name, description, effect):
    catalog.ingest([mcp_tool(name, description)])
    assert catalog.tool(name).effect == effect
