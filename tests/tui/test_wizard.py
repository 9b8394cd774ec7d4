"""From an empty folder to a pulled memory."""

import keyring
import pytest
from keyring.backend import KeyringBackend

from support.project import Project
from support.screens import SMALL, opened
from support.servers import BOT_PASSWORD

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
def test_pages_are_searched_previewed_picked_and_pulled(empty, open_wiki, kind):
    wiki = open_wiki(kind)
    wiki.write("Team rules", RULES)
    wiki.write("Zebra", "Stripes.\n")
    with opened(empty.root, SMALL) as ui:
        ui.type(wiki.url).press("enter").select("Zebra.md").press("space").select("Team rules.md")
        assert "every change needs one review" in ui.screen
        assert "Stripes." in ui.press("slash").type("zebra").press("enter").screen
        assert "already" in ui.press("space", "O", "O", "e").type("rules").press("enter").screen
        ui.press("ctrl+u").type("animals").press("enter")
        assert not empty.settings.exists()
        assert "The agent may start" in ui.press("ctrl+s").screen
    assert empty.file("rules").body == RULES
    assert (empty.file("animals").body, empty.report("animals")["load"]) == ("Stripes.\n", "on-demand")


def test_a_wrong_address_is_explained_and_giving_up_leaves_nothing(empty, wiki):
    with opened(empty.root) as ui:
        assert "is not a folder" in ui.type("[/]nowhere").press("enter").screen
        assert ui.press("ctrl+u").type(wiki.url).press("enter").at == "Picker"
        ui.press("escape", "escape")
    assert not list(empty.root.iterdir())


def test_it_can_start_without_a_wiki(empty):
    with opened(empty.root) as ui:
        assert "The agent may start" in ui.press("ctrl+n", "y").screen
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
        ui.press("enter", "ctrl+s").select("rules").press("B")
    assert empty.file("rules").body == RULES
    assert list(ring.values()) == [f"Admin@wikimem:{BOT_PASSWORD}"]
    assert visited == [wiki.page_url("Team rules")]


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
