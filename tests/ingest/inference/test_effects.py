import pytest

from apis import inferred
from helpers import operation, parameter, spec
from toolpath import HttpExecutor
from toolpath_ingest.inference.effects import basis_of
from toolpath_ingest.inference.infer import infer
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
        ("get", "/auth.revoke", "Revokes a token", "unknown"),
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
        ("get", "/auth.revoke", "Revokes a token", "unknown", "guessed"),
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


def effect_of(route, name="", summary="", **rest):
    method, path = route.split()
    written = {"responses": {}} | ({"operationId": name} if name else {}) | {"summary": summary} | rest
    [tool] = tools(spec({path: {method.lower(): written}}))
    return tool.effect, basis_of(tool)


@pytest.mark.parametrize(
    "operation",
    """GET /delete/{id} | | Delete an item
    GET /delete/{id} | getDeleteById |
    GET /items/{id}/delete | | Get delete
    GET /db/truncate | | Truncate a table
    GET /keys/rotate | |
    GET /system/reboot | | System
    GET /sms | | Send an SMS
    GET /sms | sendSms |
    GET /logout | |
    GET /session | | Log out
    GET /account/sign-out | |
    GET /deleteUser.php | |
    GET /vms/{id}/start | |
    GET /disks/{id}/tidy | | Defragment the disk
    GET /orders/{id}/r | | Refunds the order
    GET /users/ensure | | Get or create a user
    GET /inbox | | Fetch the mail and delete it
    POST /purge/search | search | Search""".splitlines(),
)
def test_an_action_in_a_path_or_summary_puts_a_read_in_doubt(operation):
    assert effect_of(*map(str.strip, operation.split("|"))) == ("unknown", "guessed")


def test_a_get_that_takes_a_command_is_in_doubt_unless_that_is_a_filter():
    needed, optional = (parameter("action", required=each, enum=["list", "delete"]) for each in (True, False))
    assert [effect_of("GET /api", parameters=[each])[0] for each in (needed, optional)] == ["unknown", "read"]


@pytest.mark.parametrize(
    "operation",
    """GET /exports | |
    GET /exports/{id}/download | | Download an export
    GET /runs/{id}/logs | | Run logs
    GET /releases | | Releases
    GET /order/{id} | | Order details
    GET /updates | | Updates since a date
    GET /items/deleted | | Deleted items
    GET /backups/{id}/restore | | Get the status of a restore job
    GET /vms/{id}/delete-protection | | Get delete protection
    GET /locks/{id} | | Retrieves a lock
    GET /commits/{id}.diff | getDiffOrPatch | Get a commit's diff or patch
    GET /reports/daily | | Generate the daily report""".splitlines(),
)
def test_an_ordinary_get_is_a_declared_read(operation):
    assert effect_of(*map(str.strip, operation.split("|"))) == ("read", "declared")


@pytest.mark.parametrize(
    ("more", "effect"),
    [
        ("Deletes them afterwards.", "unknown"),
        ("It also resets the counter.", "unknown"),
        ("This tool will permanently remove each one from the queue.", "unknown"),
        ("Returned messages are deleted.", "unknown"),
        ("Returns the oldest first, removing them from the server.", "unknown"),
        ("Note: marks them as read.", "unknown"),
        ("The list is saved to a CSV file.", "unknown"),
        ("Then delete them.", "unknown"),
        ("This cannot be undone.", "unknown"),
        ("It does not delete them.", "read"),
        ("Use delete_message to remove one.", "read"),
        ("Includes those that were sent or are deleted.", "read"),
        ("Set the limit to get fewer. Updates appear within a minute.", "read"),
        ("This endpoint is deprecated and will be removed.", "read"),
    ],
)
def test_every_sentence_must_agree_with_a_guessed_read(more, effect):
    description = f"List the messages. {more}"
    assert mcp_tool("list_messages", description).effect == effect
    assert effect_of("POST /messages/search", summary="Search messages", description=description)[0] == effect


def test_a_get_in_doubt_waits_for_approval(catalog, api):
    catalog.ingest(spec({"/logout": {"get": operation("logout", "Log out")}}))
    with HttpExecutor(api.url) as executor:
        assert (catalog.run("logout()", executor).finish().type, api.received) == ("paused", [])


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
        ("list_purge_logs", "", "", "unknown"),
        ("get_mail", "Get the mail", "delete_after_reading", "unknown"),
        ("swap_shift", "Give a shift to another employee", "shift_id", "unknown"),
        ("shifts", "Gives the shifts of an employee", "employee_id", "read"),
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


def test_a_write_verb_in_the_operations_id_outranks_an_inherited_description():
    update = operation("UpdateChannel", "", parameters=[parameter("id", "path")], description="List of channels")
    assert inferred(spec({"/channels/{id}": {"post": update}})).tools[0].effect == "write"
