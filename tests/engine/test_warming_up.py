import subprocess
import sys

from helpers import SHOP
from toolpath import warming
from toolpath_cypher.database import Database
from toolpath_cypher.errors import QueryTimeoutError


def test_each_query_has_one_text_and_one_parameter_whatever_it_is_asked(shop, monkeypatch):
    """Neo4j's cache of plans has a query's text and its parameters' types and sizes for its key."""
    sent, read = set(), Database.read

    def noted(database, text, parameters, *rest):
        sent.add((text.removeprefix("EXPLAIN "), *parameters))
        return read(database, text, parameters, *rest)

    monkeypatch.setattr(Database, "read", noted)
    monkeypatch.delenv("TOOLPATH_WARM_UP")
    warming.warm_up(shop)
    warmed = set(sent)
    shop.search(["refund an order", "find a customer by her email address, " * 20])
    shop.resolve([{"name": "listOrders", "arguments": {"customer_id": {"find": "customer", "name": "Ada"}}}])
    assert {text for text, *_ in sent - warmed if len(text) > 500} == set()


def test_only_a_large_ingest_starts_the_warm_up(catalog, monkeypatch):
    started = []
    monkeypatch.delenv("TOOLPATH_WARM_UP")
    monkeypatch.setattr(warming.subprocess, "Popen", lambda command, **_: started.append(command))
    catalog.ingest(SHOP)
    assert started == []
    catalog.ingest([{"name": f"tool_{number}", "inputSchema": {}} for number in range(100)], "many")
    assert len(started) == 1


def test_the_warm_up_starts_no_server(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLPATH_HOME", str(tmp_path / "home"))
    subprocess.run([sys.executable, "-m", "toolpath.warming"], check=True)
    assert not (tmp_path / "home").exists()


def test_a_query_that_runs_out_of_time_is_planned_with_no_limit_and_tried_once_more(shop, monkeypatch):
    planned, read = [], Database.read

    def slow_to_plan(database, text, *rest):
        planned.extend([text] * text.startswith("EXPLAIN"))
        if "vectorIndex" in text and not planned:
            raise QueryTimeoutError("A Neo4j query ran out of time.")
        return read(database, text, *rest)

    monkeypatch.setattr(Database, "read", slow_to_plan)
    assert (shop.search("refund an order")[0].tool.name, len(planned)) == ("refundOrder", 1)
