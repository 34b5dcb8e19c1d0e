import pytest

from feed import Feed
from servers import OpenSSH


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path)


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    with OpenSSH(tmp_path_factory.mktemp("sshd")) as server:
        yield server
