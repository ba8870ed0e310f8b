import toolpath
from helpers import SHOP, spec


def test_readiness_tells_a_good_spec_from_a_poor_one():
    (good,) = toolpath.inspect(SHOP)
    (poor,) = toolpath.inspect(spec({"/things/{thing_id}": {"get": {"responses": "none"}}}))
    assert (good.score, good.issues) == (100, [])
    assert poor.score < 30
    assert {"no_description", "no_producer", "no_output_schema", "invalid_openapi"} <= {
        issue.code for issue in poor.issues
    }
    assert all(issue.advice and issue.where for issue in poor.issues)
