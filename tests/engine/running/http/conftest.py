import pytest

from helpers import operation, spec
from toolpath import HttpExecutor
from toolpath_ingest.readers.sources import ReadOptions, read_sources


@pytest.fixture
def tool_of():
    """One operation at /it as a tool, with no catalog."""

    def read(method="post", schemes=None, schemas=None, source="vault", **rest):
        components = {"securitySchemes": schemes or {}, "schemas": schemas or {}}
        document = spec({"/it": {method: operation("it", **rest)}}, components=components)
        (tool,) = read_sources(document, ReadOptions())[0].tools
        return tool.model_copy(update={"source": source, "effect": "read" if method == "get" else "write"})

    return read


@pytest.fixture(scope="session")
def shared_executor():
    """Making a client takes longer than a request."""
    with HttpExecutor(bases := {}) as executor:
        yield executor, bases


@pytest.fixture
def executor(shared_executor, api):
    executor, bases = shared_executor
    bases["vault"] = api.url
    return executor


@pytest.fixture
def sent(executor, api):
    def send(tool, arguments, auth=None):
        (executor.with_auth(auth) if auth else executor).execute(tool, arguments)
        return api.received[-1]

    return send
