import pytest

from gitea_server import running_gitea


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with running_gitea(tmp_path_factory.mktemp("gitea")) as client:
        yield client
