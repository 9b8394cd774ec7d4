"""What the agent CLIs themselves pass to the model from beyond the loaded files."""

import pytest

from support.handbook import NEED, RESTORE, write_handbook
from support.hosts import REAL_HOSTS, Real

pytestmark = pytest.mark.server


@pytest.fixture(params=REAL_HOSTS)
def agent(request, project, own_home):
    project.git("init", "-q")
    return Real(request.param, project.root, own_home)


def test_a_fact_on_an_unlinked_page_comes_once_with_its_prompt_and_after_an_edit_only_the_new_one(
    agent, project, wiki, edit
):
    write_handbook(project, wiki)
    project.ok("connect", agent.host)

    [idle] = agent.run("rename this variable").requests
    assert "vault-7" not in idle

    [needed] = agent.run(NEED, resume=True).requests
    assert needed.count(RESTORE) == 1
    assert "wiki:Backups.md#Restore a snapshot (owner dana" in needed
    assert "thirty days" not in needed

    [again] = agent.run(NEED, resume=True).requests
    assert again.count(RESTORE) == 1

    edit("vault-7", "vault-9", "Backups")
    project.ok("pull")
    [later] = agent.run(NEED).requests
    assert (later.count("vault-9"), later.count("vault-7")) == (1, 0)
