"""Alerts, posted to a stand-in for Slack on loopback."""

import keyring
import pytest

from support.servers import Loopback, Response
from wikimem.config.errors import WikimemError
from wikimem.mirror.notify.alerts import alert


@pytest.fixture
def chat(monkeypatch):
    with Loopback(lambda _: Response(200, "ok")) as server:
        monkeypatch.setenv("WIKIMEM_WEBHOOK", f"{server.url}/services/hush-hush")
        yield server


@pytest.fixture
def rules(project, wiki):
    return project.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n"))


def news(project, chat):
    before = len(chat.requests)
    alert(project.open())
    assert len(chat.requests) <= before + 1
    return "".join(request.json["text"] for request in chat.requests[before:])


def test_each_piece_of_news_is_told_once(project, wiki, rules, chat, later):
    assert "No owner: rules: ownerless" in news(project, chat)
    assert news(project, chat) == ""

    project.ok("own", "rules", "dana")
    rules.replace("Tuesday", "Monday")
    wiki.write("Rules", "Deploy on Friday.\n")
    project.run("pull")
    told = news(project, chat)
    assert "dana: rules: conflict" in told and "wikimem resolve rules" in told
    assert "rules recovered (was: ownerless)" in told

    later(days=4)
    told = news(project, chat)
    assert "unconfirmed" in told and "conflict" not in told
    later(days=1)
    assert news(project, chat) == ""

    project.ok("resolve", "rules", "--take", "wiki")
    project.ok("pull")
    assert "2 recovered" in news(project, chat)
    assert news(project, chat) == ""
    later(days=4)
    assert "unconfirmed" in news(project, chat)


@pytest.mark.parametrize("answer", [Response(500), Response(404), Response(302, headers={"Location": "/login"})])
def test_news_that_was_not_posted_is_not_lost(project, rules, chat, answer):
    chat.handler = lambda request: answer if request.method == "POST" else Response(200)
    with pytest.raises(WikimemError) as failure:
        alert(project.open())
    assert "hush" not in failure.value.problem + failure.value.fix
    project.ok("own", "rules", "dana")
    project.file("pitfalls").write("Mind the gap.\n")

    chat.handler = lambda _: Response(200, "ok")
    told = news(project, chat)
    assert "pitfalls: ownerless" in told and "was: ownerless, while no message could be sent" in told
    assert news(project, chat) == ""


def test_an_owners_name_pings_nobody_and_links_nowhere(project, rules, chat, later):
    project.ok("own", "rules", "<!channel> & @here [x](https://example.org)")
    later(days=4)
    told = news(project, chat)
    assert "&lt;!channel&gt; &amp;" in told
    assert not any(live in told for live in ("<", "@here", "]("))
    assert chat.requests[-1].json["mrkdwn"] is False


def test_much_news_is_one_short_message(project, chat):
    for n in range(100):
        project.file(f"file{n}").write("Text.\n")
    told = news(project, chat)
    assert "100 new problems" in told and "70 more" in told
    assert news(project, chat) == ""


@pytest.mark.parametrize("url", ["http://chat.invalid/hush", "ftp://chat.invalid/hush", "hush"])
def test_only_https_or_loopback_is_accepted(project, url):
    refused = project.run("schedule", "webhook", stdin=url)
    assert (refused.exit_code, "not an https URL" in refused.stderr, "hush" in refused.output) == (2, True, False)


def test_the_url_is_kept_in_the_keyring_and_a_locked_one_is_not_silence(project, rules, chat, monkeypatch, own_home):
    monkeypatch.delenv("WIKIMEM_WEBHOOK")
    assert "WIKIMEM_WEBHOOK" in project.run("schedule", "webhook", stdin=f"{chat.url}/hush\n").stderr
    assert news(project, chat) == ""
    ring = {}
    monkeypatch.setattr(keyring, "set_password", lambda _, account, value: ring.update({account: value}))
    monkeypatch.setattr(keyring, "get_password", lambda _, account: ring.get(account))
    monkeypatch.setattr(keyring, "delete_password", lambda _, account: ring.pop(account, None))

    project.ok("schedule", "webhook", stdin=f"{chat.url}/hush\n")
    project.ok("schedule", "webhook", "--test")
    assert chat.requests[-1].path == "/hush"
    assert not any(b"hush" in path.read_bytes() for path in own_home.rglob("*") if path.is_file())

    ring.clear()
    with pytest.raises(WikimemError, match="keyring"):
        alert(project.open())
    project.ok("schedule", "webhook", "--forget")
    assert news(project, chat) == ""
