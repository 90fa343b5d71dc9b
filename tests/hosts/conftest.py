import subprocess

import pytest

from tests.hosts.harness import only_loopback


@pytest.fixture(scope="session", autouse=True)
def loopback():
    """A new network namespace starts with its loopback down."""
    if not only_loopback():
        pytest.exit("These tests run only in a network namespace: use `make hosts`.", 1)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
