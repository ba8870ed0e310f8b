"""An unlink means one thing to search, plans and repair, whatever joined the two tools."""

import pytest

from helpers import array, names, operation, parameter, record, spec
from toolpath import InputError, SourceError
from toolpath_ingest.graph.curation.links import read_links

LINK = {"next": {"operationId": "openVault", "parameters": {"x": "$response.body#/ref"}}}
DECLARING = operation("drawLot", "Draw a lot", record(ref="string"))
DECLARING["responses"]["200"]["links"] = LINK
API = spec(
    {
        "/lot": {"get": DECLARING},
        "/vault": {"get": operation("openVault", "Open the vault", parameters=[parameter("x", required=True)])},
        "/hives": {"get": operation("listHives", "Show the whole apiary", array(record(id="string")))},
        "/hives/{id}/mites": {"get": operation("countMites", "Count mites", parameters=[parameter("id", "path")])},
        "/dice": {"get": operation("rollDice", "Roll dice", record(face="string"))},
        "/song": {"get": operation("playSong", "Play a song", parameters=[parameter("y", required=True)])},
    }
)
JOINS = {
    "declared": ("drawLot", "openVault", "ref", "x", "open the vault"),
    "inferred": ("listHives", "countMites", "[].id", "id", "count mites"),
    "manual": ("rollDice", "playSong", "face", "y", "play a song"),
}


@pytest.fixture(scope="module")
def linked(new_catalog):
    catalog = new_catalog(API)
    catalog.link(*JOINS["manual"][:4])
    return catalog


def followers(catalog, producer, consumer, prompt):
    """The stages that bring the producer along."""
    brought = [hit for hit in catalog.search(prompt, 3) if any(via.tool == consumer for via in hit.evidence.via)]
    stages = {
        "search": names(brought),
        "plan": [step.name for step in catalog.plan(prompt, target=consumer).steps],
        "repair": [call.name for call in catalog.refract(f"{consumer}()").calls],
    }
    return {stage for stage, tools in stages.items() if producer in tools}


@pytest.mark.parametrize("kind", JOINS)
def test_an_unlink_holds_for_every_stage_and_only_for_what_it_names(linked, kind):
    producer, consumer, path, taken, prompt = JOINS[kind]
    everywhere = {"search", "plan", "repair"}
    linked.unlink(producer, consumer, path="another")
    assert followers(linked, producer, consumer, prompt) == everywhere
    linked.unlink(producer, consumer, parameter=taken)
    assert followers(linked, producer, consumer, prompt) == set()
    linked.link(producer, consumer, path, taken)
    assert followers(linked, producer, consumer, prompt) == everywhere
    linked.unlink(producer, consumer)
    assert followers(linked, producer, consumer, prompt) == set()


def test_an_order_stays_when_only_a_value_is_unlinked(linked):
    linked.link("rollDice", "countMites")
    linked.unlink("rollDice", "countMites", parameter="id")
    assert followers(linked, "rollDice", "countMites", "count mites") >= {"search", "plan"}


def test_an_order_holds_for_a_lookup_too(own_shop):
    own_shop.link("getCurrentCustomer", "searchCustomers")
    plan = own_shop.resolve([{"name": "listOrders", "arguments": {"customer_id": {"find": "customer", "name": "Ada"}}}])
    assert [step.name for step in plan.steps] == ["getCurrentCustomer", "searchCustomers", "listOrders"]


def test_no_part_of_a_links_file_is_passed_over_in_silence(tmp_path, caplog):
    def read(text):
        (tmp_path / "links.yaml").write_text(text)
        return [(link.producer, link.unlink) for link in read_links(tmp_path / "links.yaml")]

    assert read("links: {producer: a, consumer: b}") == read("# one\n{producer: a, consumer: b}") == [("a", False)]
    assert read("- {producer: a, consumer: b, unlink: true, reason: wrong}") == [("a", True)]
    assert "'reason', which is not read" in caplog.text
    with pytest.raises(SourceError, match="Did you mean 'unlink'"):
        read("- {producer: a, consumer: b, unlnk: true}")


def test_an_unlink_of_a_path_that_is_not_there_says_so(own_shop, caplog):
    own_shop.unlink("listProducts", "listReviews", path="items[].idd")
    assert "forbids nothing" in caplog.text


def test_a_link_from_a_list_with_no_schema_lets_a_find_use_it(new_catalog):
    weigh = operation("weigh", parameters=[parameter("crate_id", required=True)])
    catalog = new_catalog(spec({"/raw": {"get": operation("raw")}, "/weight": {"get": weigh}}))
    catalog.link("raw", "weigh", "things[0].ref")
    call = {"name": "weigh", "arguments": {"crate_id": {"find": "crate", "take": 1}}}
    end = catalog.run([call], lambda tool, given: given or {"things": [{"ref": "k1"}]}).finish()
    assert end.result == {"crate_id": "k1"}


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (("rollDice", "rollDice"), "before itself"),
        (("rollDice", "drawLot", "face"), "which parameter"),
        (("rollDice", "playSong", None, "y"), "which path"),
        (("rollDice", "playSong", "fase"), "Did you mean 'face'"),
        (("rollDice", "playSong", "face", "z"), "no parameter 'z'"),
    ],
)
def test_a_link_that_cannot_hold_is_refused(linked, link, message):
    with pytest.raises(InputError, match=message):
        linked.link(*link)
