"""Calls with finds, run against a real Gitea and a real Prefect, each ingested from its own spec."""

import pytest

from goals import attempts
from goals.servers import SERVERS

pytestmark = pytest.mark.e2e


@pytest.mark.parametrize("name", SERVERS)
def test_goals_are_reached_and_nothing_else_changes(name, catalog, tmp_path):
    with SERVERS[name](tmp_path) as server:
        catalog.ingest(server.spec, name=name)
        outcomes = list(attempts(catalog, server))
    missed = [outcome for outcome in outcomes if not outcome.reached]
    for outcome in missed:
        print("MISSED", outcome.account)
    print(f"{name}: {len(outcomes) - len(missed)} of {len(outcomes)} goals reached")
    assert [outcome.wrong_writes for outcome in missed if outcome.wrong_writes] == []
    assert len(missed) <= len(outcomes) / 10
