"""The tests run on a Neo4j of their own, so they can touch no catalog of the user's."""

import os
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from helpers import ROOT, SHOP, Loopback, serving
from pool import Pool
from toolpath_cypher.local.server import LocalServer
from toolpath_cypher.local.settings import server_conf

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts compiles every module again
sys.path.append(str(ROOT / "examples"))
collect_ignore = ["fixtures"]


def pytest_configure(config):
    """The workers share one server. It is stopped at the end, unless TOOLPATH_TEST_HOME names a folder to keep."""
    if "TOOLPATH_TEST_HOME" not in os.environ:
        home = tempfile.TemporaryDirectory(prefix="toolpath-tests-")
        os.environ["TOOLPATH_TEST_HOME"] = home.name
        config.add_cleanup(home.cleanup)
        config.add_cleanup(LocalServer(home.name).stop)


@pytest.fixture(scope="session", autouse=True)
def own_server():
    from toolpath.integration.scratch import drop_scratch_catalogs

    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_") or name == "TOOLPATH_CATALOG"]:
            patch.delenv(name)
        patch.setenv("TOOLPATH_HOME", os.environ["TOOLPATH_TEST_HOME"])
        patch.setenv("TOOLPATH_WARM_UP", "0")
        # The tests are over before Java's optimising compiler pays off, and it would take a core from them.
        # Leaving it out also shrinks the code cache, which Neo4j's compiled queries would then overflow.
        patch.setenv("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m")
        # Catalogs fill and empty all the time, and Neo4j would plan every query anew each ten seconds.
        patch.setattr(
            "toolpath_cypher.local.server.server_conf",
            lambda *given: server_conf(*given) + "dbms.cypher.min_replan_interval=60m\n",
        )
        yield LocalServer()
        drop_scratch_catalogs()


@pytest.fixture(scope="session")
def pool(own_server):
    return Pool(own_server.home / "test-catalogs")


@pytest.fixture(scope="module", autouse=True)
def catalogs_end_with_their_module(pool):
    yield
    pool.give_back()


@pytest.fixture(autouse=True)
def catalogs_end_with_their_test(pool):
    """Fixtures of a wider scope are set up before this one, so theirs stay."""
    earlier = len(pool.taken)
    yield
    pool.give_back(keep=earlier)


@pytest.fixture(scope="session")
def new_catalog(pool):
    """Makes an empty catalog, and ingests the given sources. It is far quicker than a catalog of a new name."""

    def make(*sources, **options):
        catalog = pool.take(**options)
        for source in sources:
            catalog.ingest(source)
        return catalog

    return make


@pytest.fixture
def catalog(new_catalog):
    return new_catalog()


@pytest.fixture(scope="module")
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
