"""One rule set for several repositories, on a real Gitea and a real MediaWiki."""

import base64
import os
from unittest import mock

import pytest

from support.gitea import PASSWORD, Gitea
from support.repos import Repo

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def gitea():
    with Gitea() as server:
        server.add_user("dana")
        yield server


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("mediawiki", private=True)


@pytest.fixture
def hosted(gitea, tmp_path, request):
    gitea.sign_in("dana")

    def clone(name):
        url = gitea.add_repository("dana", f"{name}-{request.node.name[5:15]}", private=True)
        return Repo.cloned(url, tmp_path / name)

    return clone


@pytest.fixture
def base(hosted, wiki):
    base = Repo(hosted("agent-memory").root, wiki)
    base.link("rules", "wiki:" + wiki.write("Team rules", "Deploy on Tuesday.\n\nReviews take one day.\n"))
    base.link("ports", "wiki:" + wiki.write("Runbook", "## Ports\n\nThe API has 8443.\n\n## Other\n\nNo.\n") + "#Ports")
    base.set("defaults.owner", "@platform")
    base.share()
    base.ok("init", "--untracked")
    base.set("publish", "memory")
    base.share()
    return base


def test_one_edit_and_one_verification_reach_three_repositories(base, hosted, wiki, later, tmp_path):
    publisher = Repo.cloned(base.url, tmp_path / "ci", "--depth=1")
    publisher.ok("publish")
    heirs = api, web, cloud = [hosted(name) for name in ("api", "web", "cloud")]

    def run(repo, *arguments):
        with mock.patch.dict(os.environ):
            for name in wiki.env if repo is cloud else ():
                del os.environ[name]
            return repo.run(*arguments)

    def check_all():
        results = [run(repo, "check") for repo in (base, *heirs)]
        assert [repo.dirt for repo in (base, publisher, *heirs)] == [""] * 5
        assert [result.exit_code for result in results[:3]] == [0, 0, 0], results
        return results[-1]

    for heir in heirs:
        assert run(heir, "init", "--extends", base.url).exit_code == 0
        heir.share()
    api.git("checkout", "-qb", "feature")

    wiki.write("Team rules", "Deploy on Friday.\n\nReviews take one day.\n")
    publisher.ok("publish")
    passed = check_all()
    assert (passed.exit_code, f"comes from the branch memory of {base.url}" in passed.stderr) == (0, True)
    assert {heir.file("rules").body for heir in heirs} == {"Deploy on Friday.\n\nReviews take one day.\n"}
    assert {heir.file("ports").path.read_bytes() for heir in heirs} == {web.file("ports").path.read_bytes()}
    api.git("checkout", "-q", "main")

    later(days=200)
    publisher.ok("publish")
    assert check_all().exit_code == 0
    assert [heir.findings("rules") for heir in heirs] == [{"review-due"}] * 3
    base.ok("verify", "rules")
    assert base.dirt == "?? memory/.verified.yaml\n"
    base.share()
    assert check_all().exit_code == 0
    assert [(heir.findings("rules"), heir.report("rules")["verified_by"]) for heir in heirs] == [(set(), "Tester")] * 3

    later(hours=71)  # The publisher has stopped.
    assert check_all().exit_code == 0
    later(hours=2)
    blocked = check_all()
    assert (blocked.exit_code, "rules: unconfirmed" in blocked.stdout) == (1, True)
    assert f"`wikimem publish` to run again for the branch memory of {base.url}" in blocked.stdout
    assert blocked.stderr == ""


def test_idle_checks_of_an_heir_and_its_base_differ_by_one_question_to_git(base, hosted, wiki, monkeypatch):
    from wikimem.mirror.sources.git import run

    heir = hosted("api")
    heir.ok("init", "--extends", base.url)
    calls, start = [], run._started
    monkeypatch.setattr(run, "_started", lambda call, *rest: calls.append(call.words[0]) or start(call, *rest))

    def cost(repo):
        repo.ok("check")
        calls.clear()
        before = len(wiki.requests)
        repo.ok("check")
        return len(wiki.requests) - before, list(calls)

    assert (cost(base), cost(heir)) == ((1, []), (1, ["ls-remote"]))


def test_job_whose_token_is_only_in_its_checkout_can_publish(base, own_home, tmp_path):
    job = Repo.cloned(base.url, tmp_path / "ci", "--depth=1")
    (own_home / ".git-credentials").unlink()
    assert "needs a sign-in" in job.run("publish").stderr
    token = base64.b64encode(f"dana:{PASSWORD}".encode()).decode()
    job.git("config", f"http.{base.url}.extraheader", f"AUTHORIZATION: basic {token}")
    job.ok("publish")
    assert "refs/heads/memory" in job.git("ls-remote", "origin").stdout
