import pytest

from helpers import operation, spec
from toolpath_ingest.entities.infer import infer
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
