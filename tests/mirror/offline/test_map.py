"""What the index says about the wiki and about the files that do not load."""

import shutil

import pytest

from support.handbook import NEED, RESTORE, write_handbook
from support.hosts import SECRET, Played
from support.project import Project
from wikimem.agent import copies
from wikimem.config.text import tokens
from wikimem.mirror.choose.wiki_map import wiki_map

AREAS = {"ops": ("Pager", "Kafka lag", "Failover"), "web": ("Cookies", "Fonts", "Routing")}


def write_area(wiki, folder, titles):
    for title in titles:
        wiki.put(f"{folder}/{title}.md", f"# {title}\n\nAll about it.\n")


@pytest.fixture
def index(project, wiki):
    for folder, titles in AREAS.items():
        write_area(wiki, folder, titles)
    project.set("sources.wiki.search", "true")
    project.set("files.index.mode", "pointer")
    project.ok("pull")
    return project.file("index")


def test_the_map_names_each_area_by_its_words_and_reaches_the_agent(project, index):
    assert "- `ops/`: failover, pager, kafka, lag\n" in index.body
    assert "- `web/`: cookies, fonts, routing" in project.ok("brief").stdout


@pytest.mark.parametrize("refresh", [lambda p: p.ok("pull"), lambda p: copies.refresh_on_schedule(p.open())])
def test_the_map_changes_only_when_the_areas_do(project, wiki, index, refresh):
    before = index.path.read_bytes()
    write_area(wiki, "ops", ["Backups"])
    refresh(project)
    assert index.path.read_bytes() == before

    write_area(wiki, "data", ["Warehouse", "Lineage", f"Key {SECRET}"])
    refresh(project)
    assert "warehouse" in index.body
    assert SECRET[4:].lower() not in index.body.lower()
    project.ok("check")


def test_a_clone_keeps_the_committed_map_with_and_without_a_copy(project, wiki, index, monkeypatch, tmp_path):
    write_area(wiki, "ops", ["Backups"])
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "teammate"))
    clone = Project(shutil.copytree(project.root, tmp_path / "clone", ignore=shutil.ignore_patterns(".wikimem")))
    for command in ("check", "pull"):
        clone.ok(command)
        assert clone.file("index").path.read_bytes() == index.path.read_bytes()


def test_the_map_of_a_large_wiki_stays_within_its_tokens():
    titles = {f"team{n % 40}/area{n % 7}/{n}.md": f"Service{n} and subject{n % 300}" for n in range(2000)}
    assert 300 < tokens(wiki_map(titles)) <= 440


def test_a_scheduled_refresh_reaches_a_running_conversation(project, wiki):
    write_handbook(project, wiki)
    agent = Played(project)
    agent.start()
    agent.prompt()
    wiki.write("Backups", wiki.raw("Backups").replace("vault-7", "vault-9"))

    copies.refresh_on_schedule(project.open())

    assert RESTORE.replace("vault-7", "vault-9") in agent.send("prompt", prompt=NEED).context


def test_an_empty_page_is_left_out_without_a_complaint(project, wiki, index):
    wiki.put("ops/Pager.md", "")
    assert project.ok("pull").stderr.endswith("(1 removed).\n")
    assert "Pager" not in project.ok("search", "--words", "pager").stdout
    assert "ok   copy of wiki:" in (report := project.ok("doctor").stdout)
    assert "could not be read" not in report
    wiki.put("ops/Pager.md", "Ring twice.\n")
    project.ok("pull")
    assert project.ok("search", "--words", "ring").stdout.count("wiki:ops/Pager.md") == 1


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("# 7. Queues\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use Kafka.\n", "this decision: We use Kafka."),
        ("# Deploying\n\nHello.\n\n## Staging\n\nA.\n\n## Links\n\nB.\n", "before you deploy or release"),
    ],
)
def test_a_file_on_demand_is_described_by_when_to_read_it(project, wiki, index, text, when):
    wiki.write("Page", text)
    project.link("page", "wiki:Page")
    project.set("files.page.load", "on-demand")
    project.ok("pull")
    for said in (index.body, project.ok("brief").stdout):
        assert said.count(when) == 1
        assert not any(word in said for word in ("Accepted", "Hello", "Links"))
