"""Machines that write on the same day, through a real Gitea."""

import time

import pytest

from support.gitea import Gitea
from support.scheduler import eventually, running
from support.sharing import Machine

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def gitea():
    with Gitea() as server:
        for user in ("dana", "kim", "lee"):
            server.add_user(user)
        yield server


@pytest.fixture
def machine(gitea, tmp_path):
    url = gitea.add_repository("dana", tmp_path.name, private=True, empty=True, writers=["kim"], readers=["lee"])

    def add(name, user):
        made = Machine(tmp_path / name, user, url)
        gitea.sign_in(user, home=made.home)
        return made

    return add


def test_nothing_is_lost_when_one_is_offline_for_a_while(gitea, machine, tmp_path):
    desk, laptop, kim = machine("desk", "dana"), machine("laptop", "dana"), machine("kim", "kim")
    laptop.ok("note", "The aardvark service listens on 8443")
    laptop.share()
    page = f"/dana/{tmp_path.name}/raw/branch/main/notes/dana/{laptop.diary.path.name}"
    give_up = time.monotonic() + 60
    while gitea.browse(page, user="kim").is_error and time.monotonic() < give_up:
        time.sleep(0.1)  # Gitea's web pages learn of a first push from a queue, which a kill would lose.

    gitea.stop()
    laptop.ok("note", "The badger cache is flushed at noon")
    laptop.ok("record", "pitfall", "The capybara job needs a VPN", "--project", "api")
    assert laptop.run("share").exit_code == 1
    assert "2 note files wait in the outbox" in laptop.ok("status").stderr
    assert "The last delivery failed" in laptop.ok("check").stderr
    assert laptop.run("doctor").exit_code == 1
    gitea.start()

    desk.ok("note", "The dingo queue is drained by hand")
    desk.ok("record", "pitfall", "The echidna build needs 8 GB", "--project", "api")
    kim.ok("note", "The ferret proxy drops long headers")
    for one in (desk, kim, laptop, desk, kim):
        one.share()

    words = ("aardvark", "badger", "capybara", "dingo", "echidna", "ferret")
    for one in (desk, laptop, kim):
        assert [len(one.found(word)) for word in words] == [1] * 6
        assert "outbox" not in one.ok("status").stderr
        assert one.share().stdout == "Up to date.\n"
    assert kim.found("badger")[0]["owner"] == "dana"
    assert [gitea.browse(page, user="kim").text.count(word) for word in words] == [1, 1, 0, 1, 0, 0]
    assert "aardvark" not in gitea.browse(page).text
    assert len(gitea.api("GET", f"/repos/dana/{tmp_path.name}/commits")) == 4


def test_someone_who_may_only_read_keeps_their_notes_and_gets_the_others(machine):
    dana, lee = machine("dana", "dana"), machine("lee", "lee")
    dana.ok("note", "The aardvark service listens on 8443")
    dana.share()
    lee.ok("note", "The badger cache is flushed at noon")
    assert lee.run("share", "--yes").exit_code == 1
    assert "1 note file waits" in lee.ok("status").stderr
    assert len(lee.found("aardvark")) == 1


def test_the_scheduler_delivers(machine):
    dana, kim = machine("dana", "dana"), machine("kim", "kim")
    dana.set("defaults.pull_every", "1s")
    dana.share()
    with dana.at_home(), running(dana):
        dana.ok("note", "The aardvark service listens on 8443")
        eventually(lambda: "outbox" not in dana.ok("status").stderr)
    kim.share()
    assert len(kim.found("aardvark")) == 1
