import shlex

import yaml

import toolpath
from helpers import SHOP, array, mcp_tool, operation, parameter, record, spec
from helpers import toolpath as run


def test_readiness_tells_a_good_spec_from_a_poor_one():
    (good,) = toolpath.inspect(SHOP)
    (poor,) = toolpath.inspect(spec({"/things/{thing_id}": {"get": {"responses": "none"}}}))
    assert (good.score, good.issues) == (100, [])
    assert poor.score < 30
    assert {"no_description", "no_producer", "no_output_schema", "invalid_openapi"} <= {
        issue.code for issue in poor.issues
    }
    assert all(issue.advice and issue.where for issue in poor.issues)


def get(name, key=None, returns=None):
    return {"get": operation(name, returns=returns, parameters=[parameter(key, "path")] if key else [])}


YARD = spec(
    {
        "/sites/{site_id}/hives": get("listHives", "site_id", array(record(id="string"))),
        "/hives/{hive_id}": get("getHive", "hive_id", record(id="string", keeper_id="string")),
        "/hives/{hive_id}/mites": get("countMites", "hive_id"),
        "/keepers/recent": get("listRecentKeepers", returns=array(record(id="string", name="string"))),
        "/keepers/{keeper_id}/pay": get("getPay", "keeper_id"),
        "/keepers/{keeper_id}/shifts": get("getShifts", "keeper_id"),
        "/vans": get("listVans"),
        "/vans/{van_id}/fuel": get("getFuel", "van_id"),
        "/map": get("getMap", returns=record(pins=array(record(x="number", id="string")))),
    },
    "Yard",
)
MAIL = [
    mcp_tool("send_email", "Send an email to a recipient.", to="The address.", body="The text."),
    mcp_tool("list_emails", "List the emails in the inbox."),
]
POST = [
    mcp_tool("sendEmail", "Sends an email message to the given recipient.", to="Who gets it.", body="What it says."),
    mcp_tool("delete_email", "Delete an email from the inbox.", email_id="Which."),
    mcp_tool("track_parcel", "Say where a parcel is.", code="Its code."),
]


def test_gaps_are_ranked_by_the_tools_that_they_block_and_their_yaml_settles_them(new_catalog):
    catalog = new_catalog(YARD)
    (report,), (unstored,) = catalog.readiness(), toolpath.inspect(YARD, validate=False)
    assert (report.gaps, report.entities) == (unstored.gaps, unstored.entities)
    gaps = [gap for gap in report.gaps if gap.blocks]
    ranked = [(gap.kind, gap.subject, len(gap.blocks)) for gap in gaps]
    assert ranked == [("missing", "site", 3), ("doubtful", "keeper", 2), ("doubtful", "van", 1)]
    assert "listed under site" in next(each.missing for each in report.entities if each.entity == "hive")
    assert gaps[0].message in run("readiness", "-c", catalog.name).stdout
    stated = {}
    for gap in gaps:
        lines = gap.yaml.replace("TOOL", "getMap").replace("PATH", "pins" if gap.subject == "site" else "")
        stated |= yaml.safe_load(lines)["yard"]["tools"]
    catalog.apply_map({"yard": {"tools": stated}})
    (report,) = catalog.readiness("yard")
    assert [each.missing for each in report.entities if not each.ready] == []
    assert next(each.lookups for each in report.entities if each.entity == "hive") == ["getMap", "listHives"]


def test_near_duplicates_and_guessed_effects(catalog):
    catalog.ingest(MAIL, name="mail")
    catalog.ingest(POST, name="post")
    for reports in (catalog.readiness(), toolpath.inspect(MAIL, POST)):
        twins = [(each.tool, each.other) for report in reports for each in report.duplicates]
        assert twins == [("send_email", "sendEmail"), ("sendEmail", "send_email")]
        assert reports[0].guessed_effects == {"list_emails": "read", "send_email": "write"}
    done = run(*shlex.split(catalog.readiness("mail")[0].effects_command)[1:], "list_emails=write")
    assert done.returncode == 0, done.stderr
    assert (catalog.guessed_effects("mail"), catalog.tool("list_emails").effect) == ({}, "write")
    assert "track_parcel" in run("effects", "-c", catalog.name).stdout
