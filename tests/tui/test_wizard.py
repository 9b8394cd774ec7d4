"""From an empty folder to a pulled memory."""

import re
from pathlib import Path

import keyring
import pytest
from keyring.backend import KeyringBackend

from support.project import Project
from support.screens import SMALL, opened
from support.servers import BOT_PASSWORD
from wikimem.config import credentials

pytestmark = pytest.mark.slow

RULES = "We deploy on Tuesday, and every change needs one review.\n"


@pytest.fixture
def empty(tmp_path, monkeypatch):
    project = Project(tmp_path / "new")
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def ring():
    class Ring(KeyringBackend):
        priority = 0

        def get_password(self, service, username):
            return entries.get((service, username))

        def set_password(self, service, username, password):
            entries[service, username] = password

    entries, before = {}, keyring.get_keyring()
    keyring.set_keyring(Ring())
    yield entries
    keyring.set_keyring(before)


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_pages_are_searched_previewed_picked_and_pulled(empty, open_wiki, kind, size):
    wiki = open_wiki(kind)
    wiki.write("Team rules", RULES)
    wiki.write("Zebra", "Stripes.\n")
    with opened(empty.root, size) as ui:
        ui.type(wiki.url).press("enter").select("wiki:Zebra.md").press("space").select("wiki:Team rules.md")
        assert "every change needs one review" in ui.screen
        assert "Stripes." in ui.press("slash").type("stripe").press("enter").screen
        assert "already" in ui.press("space", "O", "O", "e").type("rules").press("enter").screen
        ui.press("ctrl+u").type("animals").press("enter")
        assert not empty.settings.exists()
        assert "wikimem connect HOST" in ui.press("ctrl+s", "escape").screen
        assert "The agent may start" in ui.press("enter").screen
    assert empty.file("rules").body == RULES
    assert (empty.file("animals").body, empty.report("animals")["load"]) == ("Stripes.\n", "on-demand")
    assert sorted(path.name for path in empty.root.iterdir()) == [".wikimem", "memory", "wikimem.yaml"]


def test_headings_are_ticked_and_a_start_loads_what_the_meter_said(empty, wiki, size):
    wiki.write("Team rules", f"# Team rules\n\n## Deploy\n\n{RULES}\n## Lunch\n\nAt noon.\n")
    with opened(empty.root, size) as ui:
        ui.type(wiki.url).press("enter", "right").select("wiki:Team rules.md#Deploy").press("space")
        promised = int(re.search(r"(\d+) of \d+ tokens at a start", ui.screen)[1])
        ui.press("ctrl+s")
    assert empty.file("rules").body == f"## Deploy\n\n{RULES}"
    assert empty.run("status", "--json").json["tokens"] == promised
    assert "At noon." in empty.ok("search", "lunch").stdout


def test_it_ends_by_connecting_the_host_that_the_project_uses(empty, wiki, size):
    wiki.write("Team rules", RULES)
    (empty.root / ".gemini").mkdir()
    (empty.root / ".gemini/settings.json").write_text('{"theme": "mine"}\n')
    with opened(empty.root, size) as ui:
        assert re.search("› +Gemini CLI .* used here", ui.type(wiki.url).press("enter", "ctrl+s").screen)
        assert "Trust the folder" in ui.press("enter").screen
        assert "connect HOST" not in ui.screen
        assert "Connected Codex" in ui.press("enter", "J").select("codex").press("enter").screen
    assert '"theme": "mine"' in (empty.root / ".gemini/settings.json").read_text()
    assert all("already connected" in empty.ok("connect", host).stdout for host in ("gemini", "codex"))


def test_a_page_of_another_wiki_is_refused_until_the_workspace_exists(empty, wiki, open_wiki):
    wiki.write("Team rules", RULES)
    (other := open_wiki("folder")).write("Zebra", "Stripes.\n")
    with opened(empty.root) as ui:
        ui.type(wiki.url).press("enter", "slash").type(f"{other.url}/Zebra.md").press("enter")
        assert "another wiki" in ui.told
        ui.press("ctrl+s")
    assert list(empty.open().files()) == ["index", "rules"]


def test_a_wrong_address_is_explained_and_giving_up_leaves_nothing(empty, wiki):
    with opened(empty.root) as ui:
        assert "is not a folder" in ui.type("[/]nowhere").press("enter").screen
        assert ui.press("ctrl+u").type(wiki.url).press("enter").at == "Picker"
        ui.press("escape", "escape")
    assert not list(empty.root.iterdir())


def test_it_can_start_without_a_wiki(empty):
    with opened(empty.root) as ui:
        assert "The agent may start" in ui.press("ctrl+n", "y", "escape", "escape").screen
    assert empty.file("rules").body.startswith("# Rules")


@pytest.mark.server
def test_a_private_wiki_asks_for_a_sign_in_and_its_page_opens_in_a_browser(empty, open_wiki, ring, monkeypatch):
    wiki = open_wiki("mediawiki", private=True, signed_in=False)
    wiki.write("Team rules", RULES)
    visited = []
    monkeypatch.setattr("webbrowser.open", visited.append)
    with opened(empty.root) as ui:
        assert "Sign in to 127.0.0.1" in ui.type(wiki.page_url("Team rules")).press("enter").screen
        assert "✗" in ui.type("Admin@wikimem:" + "f" * 32).press("enter").screen
        assert not ring
        assert BOT_PASSWORD not in ui.press("ctrl+u").type(f"Admin@wikimem:{BOT_PASSWORD}").screen
        assert "offline copy" in ui.press("enter", "ctrl+s").screen
        ui.press("escape", "escape", "escape").select("rules").press("B")
    assert empty.file("rules").body == RULES
    assert list(ring.values()) == [f"Admin@wikimem:{BOT_PASSWORD}"]
    assert visited == [wiki.page_url("Team rules")]
    assert not (credentials.user_folder() / "consents").exists()


@pytest.mark.server
def test_without_a_keyring_a_correct_sign_in_works_until_the_app_closes(empty, open_wiki, size):
    wiki = open_wiki("mediawiki", private=True, signed_in=False)
    wiki.write("Team rules", RULES)
    with opened(empty.root, size) as ui:
        ui.type(wiki.page_url("Team rules")).press("enter").type(f"Admin@wikimem:{BOT_PASSWORD}").press("enter")
        assert credentials.variable("127.0.0.1") in ui.screen
        assert "The agent may start" in ui.press("enter", "ctrl+s", "y", "escape", "escape").screen
    assert empty.file("rules").body == RULES
    assert credentials.find("127.0.0.1") is None
    written = [path for folder in (empty.root, Path.home()) for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in written if BOT_PASSWORD.encode() in path.read_bytes()]
    assert list((credentials.user_folder() / "consents").iterdir())


def test_it_adopts_a_memory_bank_that_it_finds(empty):
    (bank := empty.root / "memory-bank").mkdir()
    (bank / "progress.md").write_text("# Progress\n\nLogin works.\n")
    with opened(empty.root) as ui:
        assert "memory-bank/" in ui.screen
        ui.press("ctrl+n", "y")
    assert empty.report("progress")["path"] == "memory-bank/progress.md"
    assert "Login works." in (bank / "progress.md").read_text()


def test_a_preset_is_chosen_and_the_wikis_text_kept_out_of_git(empty, wiki):
    wiki.write("Team rules", RULES)
    empty.git("init", "-q")
    with opened(empty.root, SMALL) as ui:
        assert "kept out of git" in ui.press("ctrl+l", "ctrl+t").screen
        ui.type(wiki.url).press("enter", "ctrl+s")
    assert RULES in (empty.root / "memory-bank/rules.md").read_text()
    assert "rules.md" not in empty.git("status", "--short", "-uall").stdout
