"""The agent CLIs themselves, with memory files that git ignores."""

import pytest

from support.hosts import REAL_HOSTS, Real, file_reading
from support.repos import Repo

pytestmark = pytest.mark.server


@pytest.mark.parametrize("host", REAL_HOSTS)
def test_a_host_gets_and_can_read_ignored_files_in_a_nested_workspace(host, tmp_path, wiki, own_home):
    top = Repo.new(tmp_path / "mono", wiki)
    top.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n"))
    top.link("restore", "wiki:" + wiki.write("Restore", "# Restore\n\nFirst.\n\nUse vault-7.\n"), "--load", "on-demand")
    top.ok("init", "--untracked")
    nested = Repo(top.root / "api").extend("..")
    nested.file("ports").write("The API listens on 8443.\n")
    top.ok("connect", host)

    for repo in (top, nested):
        call = file_reading(host, repo.file("restore").path)
        agent = Real(host, top.root, own_home)
        agent.root = repo.root
        first, *_, last = agent.run(call=call, own_tool=True).requests
        assert (first.count("Deploy on Tuesday."), "8443" in first, "vault-7" in first) == (1, repo is nested, False)
        assert "vault-7" in last
