import pickle

import pytest

from toolpath_cypher import errors

BUILT_OTHERWISE = {
    errors.RunError: ("api", "http_404", "No such order", 404),
    errors.ReturnableError: ("NotAllowed", "Ask an admin"),
}
KINDS = [kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, errors.ToolpathError)]


@pytest.mark.parametrize("kind", KINDS)
def test_every_error_pickles(kind):
    error = kind(*BUILT_OTHERWISE.get(kind, ("It went wrong",)))
    restored = pickle.loads(pickle.dumps(error))
    assert (type(restored), str(restored), vars(restored)) == (kind, str(error), vars(error))
