"""The tests run on a Neo4j of their own, so they can touch no catalog of the user's."""

import contextlib
import os
import sys
import uuid

import pytest
from hypothesis import HealthCheck, settings

from helpers import ROOT, SHOP, Loopback, serving
from toolpath import Catalog, FormatError
from toolpath_cypher.local.server import LocalServer

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts compiles every module again
sys.path.append(str(ROOT / "examples"))
collect_ignore = ["fixtures"]
WARM_HOME = os.environ.get("TOOLPATH_TEST_HOME")  # a folder whose server stays up between runs of the tests


@pytest.fixture(scope="session", autouse=True)
def own_server(tmp_path_factory):
    from toolpath.integration.scratch import drop_scratch_catalogs

    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_") or name == "TOOLPATH_CATALOG"]:
            patch.delenv(name)
        patch.setenv("TOOLPATH_HOME", WARM_HOME or str(tmp_path_factory.mktemp("home")))
        server = LocalServer()
        yield server
        drop_scratch_catalogs()
        if not WARM_HOME:
            server.stop()


@pytest.fixture(scope="session")
def new_catalog(own_server):
    made = []

    def make(*sources, **options):
        made.append(catalog := Catalog(f"test-{uuid.uuid4().hex[:8]}", **options))
        for source in sources:
            catalog.ingest(source)
        return catalog

    yield make
    for catalog in made:
        if WARM_HOME:
            with contextlib.suppress(FormatError):
                catalog.drop()
        catalog.close()


@pytest.fixture
def catalog(new_catalog):
    return new_catalog()


@pytest.fixture(scope="session")
def shop(new_catalog):
    """Shared, so a test that changes the graph takes `own_shop`."""
    return new_catalog(SHOP)


@pytest.fixture
def own_shop(new_catalog):
    return new_catalog(SHOP)


@pytest.fixture
def shop_url():
    from shop_api import create_shop

    with serving(create_shop()) as url:
        yield url


@pytest.fixture
def api():
    with Loopback() as server:
        yield server
