"""What a test needs from the machine. Without it the test skips, or fails in CI."""

import os
import shutil
import socket
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]

may_start_servers = True
"""False while a test without the `server` marker runs."""


def server():
    """Call before starting a real server or agent CLI, so that none slips into the quick tests."""
    assert may_start_servers, "This test starts a real server: mark it with @pytest.mark.server."


def missing(reason):
    if os.environ.get("WIKIMEM_TEST_ALL"):
        pytest.fail(f"{reason} (WIKIMEM_TEST_ALL is set)", pytrace=False)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"needs `{name}` on PATH")


def shared_data(*parts):
    """A path in the third-party sample data, which is kept beside the repository and not in it."""
    path = REPOSITORY.parent.joinpath("shared", "data", *parts)
    if not path.exists():
        pytest.skip(f"needs the third-party sample data in ../shared/data/{'/'.join(parts)}")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
