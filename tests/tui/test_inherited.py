"""An inherited file says where it comes from, and each key does to it what an heir may."""

import pytest

from support import code
from support.repos import Repo
from support.screens import opened

pytestmark = pytest.mark.slow


@pytest.fixture
def base(tmp_path, wiki):
    base = Repo.new(tmp_path / "platform", wiki)
    base.link("rules", "wiki:" + wiki.write("Rules", "Deploy with `scripts/deploy.sh`.\n"))
    base.link("decisions", "wiki:" + wiki.write("Log", "We chose Postgres.\n"), "--mode", "digest")
    base.ok("digest", "decisions", "--from", "-", stdin="Use Postgres.\n")
    base.file("pitfalls").write("The cache lies.\n")
    base.ok("own", "rules", "dana")
    base.ok("verify", "rules")
    base.set("files.rules.required", "true")
    base.set("defaults.check_code", "true")
    base.share()
    return base


@pytest.fixture
def heir(tmp_path, base):
    heir = code.begin(Repo.new(tmp_path / "service").extend(base.url))
    heir.ok("pull")
    return heir


def test_it_names_its_base_and_refuses_at_once_what_is_done_there(heir, size):
    before = heir.snapshot()
    with opened(heir.root, size) as ui:
        assert "pitfalls ↳" in ui.screen
        assert "Inherited from platform, which requires it" in ui.select("rules").screen
        assert f" by {heir.report('rules')['verified_by']}" in ui.press("4").screen
        for name, keys, reason in (("rules", "UKO", "platform requires rules"), ("decisions", "ovg", "in its base")):
            for key in keys:
                ui.app.clear_notifications()
                assert reason in ui.select(name).press(key).told
                assert ui.at == "Overview"
        assert "enter Fix it in the base" in ui.select("pitfalls").screen
        assert "Only in the base" in ui.press("enter").screen
        assert "wikimem own" in ui.screen
    assert heir.snapshot() == before


def test_an_edit_of_a_hand_written_file_is_pushed_to_the_base(base, heir, size):
    heir.file("pitfalls").append("\nClocks drift.\n")
    with opened(heir.root, size) as ui:
        assert "Only this text changes in the base" in ui.select("pitfalls").press("P").screen
        assert "Every repository that inherits pitfalls" in ui.screen
        ui.press("y")
    base.git("pull", "-q", "origin", "HEAD")
    assert base.file("pitfalls").body == "The cache lies.\n\nClocks drift.\n"


def test_unlinking_makes_it_the_heirs_own(heir, size):
    with opened(heir.root, size) as ui:
        assert "this repository's own" in ui.select("pitfalls").press("U").screen
        assert "Inherited" not in ui.press("y").screen
    assert (heir.report("pitfalls")["base"], heir.file("pitfalls").body) == (None, "The cache lies.\n")


def test_a_lost_reference_is_dismissed_for_this_repository_alone(heir, size):
    code.commit(heir, code.MOVE)
    with opened(heir.root, size) as ui:
        assert "a push changes it everywhere" in ui.select("rules").press("enter").screen
        assert "Dismiss the lost references" in ui.press("v").screen
        assert "Verified" not in ui.press("y").told
    assert (heir.dirt, heir.findings("rules")) == ("?? memory/.dismissed.yaml\n", set())
