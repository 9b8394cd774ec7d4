import asyncio
import json
import os
import re

import pytest
from mcp import Client, StdioServerParameters

from support.hosts import HIDDEN, SECRET, Played
from support.project import COMMAND
from support.tools import call, ok

pytestmark = pytest.mark.slow


def read(project, name):
    text = ok(project, "read", file=name)
    return re.search(r"(?s)```markdown\n(.*?)```", text)[1], re.search(r"Version: (\S+)", text)[1]


def test_the_official_client_drives_the_server_over_stdio(project, rules, edit):
    good = project.settings.read_text()
    project.settings.write_text("nonsense: 1\n")
    edit("Tuesday", "Friday")

    async def talk():
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp"], cwd=project.root, env=dict(os.environ)
        )
        async with Client(server) as client:
            assert 0 < len(client.instructions) < 1500
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert {"status", "pull", "read", "diff", "update"} <= set(tools)
            assert not {"verify", "resolve", "allow", "own", "push"} & set(tools)
            assert len(tools) <= 10
            assert tools["record"].input_schema["required"] == ["kind", "text"]
            assert tools["read"].annotations.read_only_hint
            assert not tools["update"].annotations.read_only_hint
            broken = await client.call_tool("status", {})
            assert broken.is_error
            assert "wikimem.yaml:1" in broken.content[0].text
            project.settings.write_text(good)
            calls = (("pull", {}), ("status", {}), ("read", {"file": "memory/rules.md"}))
            return [(await client.call_tool(*one)).content[0].text for one in calls]

    pulled, status, file = asyncio.run(talk())

    assert "+- Deploy on Friday." in pulled
    assert "memory/rules.md: owner dana" in status
    assert "owner dana" in file
    assert "Deploy on Friday." in file
    assert all(text.endswith("Owed next: nothing.") for text in (pulled, status, file))


def test_cursors_server_finds_the_workspace_from_the_home_folder(project, rules, own_home):
    project.ok("connect", "cursor")
    entry = json.loads((project.root / ".cursor/mcp.json").read_text())["mcpServers"]["wikimem"]
    arguments = [word.replace("${workspaceFolder}", str(project.root)) for word in entry["args"]]

    async def status():
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], *arguments], cwd=own_home, env=dict(os.environ)
        )
        async with Client(server) as client:
            return (await client.call_tool("status", {})).content[0].text

    assert "memory/rules.md: owner dana" in asyncio.run(status())


def test_an_old_copy_does_not_undo_a_pull(project, rules, edit):
    text, version = read(project, "rules")
    edit("Tuesday", "Friday")
    project.ok("pull")

    saved = ok(project, "update", file="rules", text=text.replace("Rule 1 holds", "Use IPv6"), version=version)

    assert "both changes were kept" in saved
    project.ok("check")
    assert "Deploy on Friday." in rules.body
    assert "Use IPv6." in rules.body
    assert project.findings("rules") == {"edited"}
    assert "+- Use IPv6." in ok(project, "diff", file="rules")


def test_an_update_that_would_lose_or_leak_something_is_refused(project, rules, edit):
    old, old_version = read(project, "rules")
    edit("Tuesday", "Friday")
    project.ok("pull")
    text, version = read(project, "rules")
    before = project.snapshot()

    for new, at, said in (
        (old.replace("Tuesday", "Monday"), old_version, "changed since you read it"),
        (old, version, "would undo a pull"),
        (text + "More.\n", "made-up", "no such version"),
        (f"{text}\nUse {SECRET}\n", version, "holds a secret"),
        (f"{text}\nA{HIDDEN}\n", version, "could not see"),
        (f"{text}<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n", version, "conflict marker"),
        (" ", version, "empty"),
    ):
        reply = call(project, "update", file="rules", text=new, version=at)
        assert reply.failed
        assert said in reply.text
        assert SECRET not in reply.text
    assert call(project, "update", file="../outside", text="x", version=version).failed
    assert project.snapshot() == before


def test_what_was_hidden_from_the_agent_survives_its_edit(project):
    mine = project.file("mine").write(f"# Mine\n\nThe key is {SECRET} here.\n\nSee @docs/a.md too.\n\nPort 80.\n")
    expected = mine.body.replace("80.", "81.")
    text, version = read(project, "mine")
    assert SECRET not in text

    ok(project, "update", file="mine", text=text.replace("80.", "81."), version=version)

    assert mine.body == expected


def test_a_conflict_is_left_to_a_person(project, rules, edit):
    rules.replace("Tuesday", "Monday")
    edit("Tuesday", "Friday")

    assert "ask a person about rules (conflict; fix: wikimem resolve rules)" in ok(project, "pull")
    text, version = read(project, "rules")

    assert "Ask a person" in call(project, "update", file="rules", text=text + "More.\n", version=version).text
    assert "+- Deploy on Friday." in ok(project, "diff", file="rules")


@pytest.mark.parametrize("rejected", [False, True])
def test_no_tool_shows_held_text(project, rules, edit, rejected):
    project.set("files.rules.review", "true")
    edit("Tuesday", "Sunday")
    said = ok(project, "pull")
    if rejected:
        project.ok("resolve", "rules", "--take", "local")

    said += ok(project, "status") + ok(project, "read", file="rules") + ok(project, "diff", file="rules")

    assert "not shown" in said
    assert "Sunday" not in said


def test_a_digest_covers_only_the_page_that_was_read(project, wiki):
    wiki.write("Log", f"# Log\n\nUse Postgres.\n\nIts key is {SECRET}\n")
    log = project.link("log", "wiki:Log", "--mode", "digest")
    shown = ok(project, "read", file="log")
    assert "Use Postgres." in shown
    assert SECRET not in shown
    _, version = read(project, "log")
    wiki.write("Log", wiki.raw("Log") + "\nUse Redis.\n")
    ok(project, "pull")

    assert "then `update` that digest" in ok(project, "update", file="log", text="Postgres.", version=version)
    assert "+Use Redis." in ok(project, "read", file="log")
    saved = ok(project, "update", file="log", text="Postgres, Redis.", version=read(project, "log")[1])

    assert saved.endswith("Owed next: nothing.")
    assert log.body == "Postgres, Redis.\n"
    assert project.findings("log") == {"ownerless", "review-due"}


def test_an_agent_says_that_a_digest_still_holds_for_the_page_that_it_read_and_verifies_nothing(project, wiki):
    wiki.write("Log", "# Log\n\nUse Postgres.\n")
    log = project.link("log", "wiki:Log", "--mode", "digest")
    project.ok("digest", "log", "--from", "-", stdin="Postgres.\n")
    wiki.write("Log", "# Log\n\nDo use Postgres.\n")
    ok(project, "pull")
    _, version = read(project, "log")
    wiki.write("Log", "# Log\n\nAlways use Postgres.\n")
    ok(project, "pull")

    assert "then `update` that digest" in ok(project, "update", file="log", unchanged=True, version=version)
    ok(project, "update", file="log", unchanged=True, version=read(project, "log")[1])

    assert log.body == "Postgres.\n"
    assert project.findings("log") == {"ownerless", "review-due"}
    assert project.report("log")["verified_at"] is None


def test_with_review_on_a_digests_changes_are_for_a_person(project, wiki):
    wiki.write("Log", "# Log\n\nUse Postgres.\n")
    project.link("log", "wiki:Log", "--mode", "digest")
    project.ok("digest", "log", "--from", "-", stdin="Postgres.\n")
    project.set("files.log.review", "true")
    wiki.write("Log", wiki.raw("Log") + "\nUse Redis.\n")
    told = [
        ok(project, "pull"),
        project.ok("brief").stdout,
        *(ok(project, tool, file="log") for tool in ("read", "diff")),
    ]
    assert not [text for text in told if "Redis" in text]
    assert all("a person brings it up to date" in text for text in told[1:])
    version = read(project, "log")[1]
    call(project, "update", file="log", text="Postgres, still.", version=version)
    assert "behind" in project.findings("log")


def test_whatever_a_search_cites_can_be_read(project, wiki):
    filler = "".join(f"Step {n} of the long runbook is done by hand.\n\n" for n in range(600))
    wiki.write("Runbook", f"# Runbook\n\n## Deploy\n\nUse the pipeline.\n\n## Rest\n\n{filler}The zebra is last.\n")
    project.link("deploy", "wiki:Runbook.md#Deploy")
    project.ok("note", "The zebra listens on 8443")
    places = re.findall(r"(?m)^(\S+:\d+) \|", ok(project, "search", query="zebra"))
    assert len(places) == 2
    assert all("The zebra" in ok(project, "read", file=place) for place in places)
    first = ok(project, "read", file="wiki:Runbook.md")
    second = ok(project, "read", file=first.rpartition("For the rest, read ")[2])
    assert re.findall(r"Step (\d+)", first + second) == [str(n) for n in range(600)]
    assert "Version: " in ok(project, "read", file="memory/deploy.md:7")


def test_reading_by_path_shows_no_held_change_no_secret_and_no_other_file(project, wiki):
    wiki.write("Runbook", "# Runbook\n\nUse the pipeline.\n")
    project.link("runbook", "wiki:Runbook.md")
    wiki.write("Runbook", f"# Runbook\n\nUse the zebra with {SECRET}.\n")
    project.run("pull")
    project.file("ops/keys").write(f"The key is {SECRET}\n")
    (project.root / "private.md").write_text("Not memory.\n")
    assert SECRET not in ok(project, "read", file="memory/ops/keys.md")
    in_its_place = ok(project, "read", file="wiki:Runbook.md")
    assert in_its_place.endswith("```markdown\n# Runbook\n\nUse the pipeline.\n```")
    for name in ("private.md", "memory/../private.md"):
        assert call(project, "read", file=name).failed


def test_an_update_is_news_to_every_conversation_but_the_writers(project, rules, tmp_path):
    writer, other = Played(project, session="writer"), Played(project, session="other")
    writer.start(), other.start()
    text, version = read(project, "rules")

    reply = ok(project, "update", file="rules", text=text.replace("Tuesday", "Monday"), version=version)

    (tmp_path / "writer").write_text(reply)
    (tmp_path / "other").write_text("Hello")
    assert not writer.prompt(transcript_path=str(tmp_path / "writer")).context
    assert "Deploy on Monday." in other.prompt(transcript_path=str(tmp_path / "other")).context


def test_adding_a_lesson_does_not_hide_a_pull_that_the_agent_has_not_seen(project, rules, edit, tmp_path):
    agent = Played(project)
    agent.start()
    edit("Tuesday", "Friday")
    project.ok("pull")
    lesson = ok(project, "record", kind="pitfall", text="Clocks drift").split()[1]

    (tmp_path / "transcript").write_text(ok(project, "record", kind="change", text=lesson, add_to="rules"))

    assert "Deploy on Friday." in agent.prompt(transcript_path=str(tmp_path / "transcript")).context
