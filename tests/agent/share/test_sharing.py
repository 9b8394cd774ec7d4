"""Sharing through a bare repository on disk."""

import itertools
import os
import shutil
import subprocess
from unittest import mock

import pytest

from support.project import Project
from support.sharing import Machine
from wikimem.agent.share import copies, delivery
from wikimem.mirror.sources.git.repository import Repository

pytestmark = pytest.mark.slow

KEY = "ghp_" + "r8Kq2LmZ7vXw4NcT9bYd3HsF6jPa1GeU5oQi"
SUMMARY = ("--done", "Moved token refresh into the gateway", "--state", "Merged", "--next", "Remove the old client")


@pytest.fixture
def server(tmp_path):
    bare = Project(tmp_path / "team.git")
    bare.git("init", "-q", "--bare")
    return bare


@pytest.fixture
def machine(tmp_path, server):
    numbers = itertools.count()
    return lambda author: Machine(tmp_path / f"machine{next(numbers)}", author, server.root)


def files(server):
    paths = server.git("ls-tree", "-rz", "--name-only", "main", check=False).stdout.split("\0")[:-1]
    return {path: server.git("show", f"main:{path}").stdout for path in paths}


def count(server, word, author=""):
    return sum(text.count(word) for path, text in files(server).items() if path.startswith(f"notes/{author}"))


def test_nothing_leaves_without_consent_to_this_very_place(machine, server, tmp_path):
    dana = machine("Dana")
    dana.ok("note", "The aardvark service listens on 8443")
    refused = dana.run("share")
    assert (refused.exit_code, "wikimem share --yes" in refused.stderr) == (1, True)
    assert dana.diary.path.name in dana.ok("share", "--dry-run").stdout
    with dana.at_home():
        delivery.deliver_if_agreed(dana.open())
    assert files(server) == {}

    dana.share()
    assert files(server) == {f"notes/dana/{dana.diary.path.name}": dana.diary.path.read_text()}
    dana.ok("share")
    copied = machine("Dana")
    shutil.copytree(dana.root, copied.root, dirs_exist_ok=True)
    assert copied.run("share").exit_code == 1

    for url, folder in ((tmp_path / "other.git", "notes"), (server.root, "public")):
        dana.point_at(url, folder)
        assert "agreed" in dana.run("share").stderr
    dana.point_at(server.root)
    dana.set("notes", "docs")
    assert "agreed" in dana.run("share").stderr
    dana.point_at(server.root)
    dana.ok("share", "--revoke")
    assert "agreed" in dana.run("share").stderr
    dana.ok("note", "The badger cache is flushed at noon")
    assert "outbox" not in dana.ok("status").stderr
    dana.share()
    dana.ok("note", "The capybara job needs a VPN")
    assert "outbox" in dana.ok("status").stderr


def test_a_write_asks_no_server(machine):
    dana = machine("Dana")
    dana.share()
    with mock.patch.object(Repository, "__init__", side_effect=AssertionError):
        dana.ok("note", "The aardvark service listens on 8443")
        assert "1 note file waits in the outbox for team:notes" in dana.ok("status").stderr


def test_hand_edits_are_shared_and_other_files_are_not(machine, server, tmp_path):
    dana, kim = machine("Dana"), machine("Kim")
    typed = dana.file("2026-03-05").write("# Notes\r\n\r\n- Port 80\r\n- Wrong\r\n".encode("utf-16"))
    for name in ("rules", "api/overview", "sessions/index", ".hidden/a"):
        dana.file(name).write("- Private\n")
    (tmp_path / "outside.md").write_text("- Private\n")
    (dana.root / "memory/api/link.md").symlink_to(tmp_path / "outside.md")
    dana.share()
    typed.write("# Notes\n\n- Port 81\n")
    dana.share()
    kim.share()
    assert files(server) == {"notes/dana/2026-03-05.md": "# Notes\n\n- Port 81\n"}
    assert kim.copies() == {"dana/2026-03-05.md": "# Notes\n\n- Port 81\n"}
    assert not (kim.root / ".wikimem/team/dana/2026-03-05.md").stat().st_mode & 0o222

    typed.path.unlink()
    dana.share()
    assert (count(server, "Port 81"), dana.copies()) == (1, {})
    typed.write("")
    dana.share()
    kim.share()
    assert files(server) == kim.copies() == {}


def test_a_secret_never_leaves(machine, server):
    dana = machine("Dana")
    leaky = dana.file("2026-03-05").write(f"- Fine\n- Use {KEY}\n")
    dana.file("2026-03-06").write("- Also fine\n")
    held = dana.run("share", "--yes")
    assert (held.exit_code, "2026-03-05.md is not shared: line 2" in held.stderr) == (1, True)
    assert "holds a secret" in dana.ok("status").stderr
    assert list(files(server)) == ["notes/dana/2026-03-06.md"]

    leaky.write("- Fine\n")
    dana.share()
    assert len(files(server)) == 2 and "secret" not in dana.ok("status").stderr
    assert KEY not in server.git("log", "-p", "--all").stdout + held.output


def test_a_final_summary_replaces_its_checkpoint_and_an_archived_one_moves(machine, server):
    dana = machine("Dana")
    dana.ok("save", "Refactor auth", "--checkpoint", *SUMMARY)
    dana.share()
    dana.ok("save", "Refactor auth and sessions", *SUMMARY)
    dana.share()
    (tasks, steps), (path, text) = files(server).items()
    assert "checkpoint" not in text and steps.count("Remove the old client") == 1

    name = path.rpartition("/")[2]
    os.renames(dana.root / "memory/sessions" / name, dana.root / "memory/sessions/archive" / name)
    dana.share()
    assert files(server) == {f"notes/dana/sessions/archive/{name}": text, tasks: steps}


class Crash(BaseException):
    pass


def test_each_entry_arrives_exactly_once_wherever_it_crashes(machine, server):
    """A delivery stops at each of its writes in turn, or right after its push. The entry is then edited."""
    desk, laptop = machine("Dana"), machine("Dana")
    diary, other = desk.file("2026-03-05").write("- Start\n"), laptop.file("2026-03-05").write("")
    desk.share()
    for step in itertools.count():
        left = [step]

        def fused(action, *, after=False, left=left):
            def wrapper(*arguments, **options):
                result = action(*arguments, **options) if after else None
                left[0] -= 1
                if left[0] < 0:
                    raise Crash
                return result if after else action(*arguments, **options)

            return wrapper

        other.append(f"- Laptop {step}.\n")
        laptop.share()
        diary.append(f"- Kept {step}.\n- Draft {step}.\n")
        with (
            mock.patch("os.replace", fused(os.replace)),
            mock.patch.object(Repository, "commit_and_push", fused(Repository.commit_and_push, after=True)),
            mock.patch("wikimem.mirror.state.outbox.remove", fused(delivery.outbox.remove)),
        ):
            try:
                desk.run("share")
                break
            except Crash:
                pass
        diary.replace(f"Draft {step}.", f"Final {step}.")
        desk.share()
        assert [count(server, f"{word} {step}.") for word in ("Laptop", "Kept", "Draft", "Final")] == [1, 1, 0, 1]
        assert desk.copies() == {"dana/2026-03-05.md": other.path.read_text()}
    assert step >= 6


def test_a_push_that_another_machine_beats_is_made_again(machine, server):
    desk, laptop = machine("Dana"), machine("Dana")
    desk.file("2026-03-05").write("- Desk\n")
    laptop.file("2026-03-05").write("- Laptop\n")
    push, rivals = Repository.commit_and_push, [laptop]

    def beaten(*arguments, **options):
        if rivals:
            rivals.pop().share()
        return push(*arguments, **options)

    with mock.patch.object(Repository, "commit_and_push", beaten):
        desk.share()
    assert files(server) == {"notes/dana/2026-03-05.md": "- Laptop\n- Desk\n"}


def test_lost_state_doubles_nothing_and_a_new_clone_deletes_nothing(machine, server):
    dana = machine("Dana")
    diary = dana.file("2026-03-05").write("- One\n")
    dana.share()
    shutil.rmtree(dana.root / ".wikimem")
    assert dana.share().stdout == "Up to date.\n"
    shutil.rmtree(dana.root / ".wikimem")
    diary.write("- Two\n")
    dana.share()
    assert files(server) == {"notes/dana/2026-03-05.md": "- One\n- Two\n"}


def test_switching_branches_neither_withdraws_an_entry_nor_revives_one(machine, server):
    dana = machine("Dana")
    dana.git("init", "-q")
    diary = dana.file("2026-03-05").write("- Port 80\n")
    dana.commit()
    dana.git("switch", "-c", "feature")
    dana.share()
    diary.write("- Port 81\n- Learnt on the branch\n")
    dana.commit()
    for words in (["status"], ["switch", "main"], ["switch", "feature"], ["switch", "main"], ["merge", "feature"]):
        dana.git(*words)
        dana.share()
        assert files(server) == {"notes/dana/2026-03-05.md": "- Port 81\n- Learnt on the branch\n"}
    diary.replace("81", "82")
    dana.share()
    assert (count(server, "Port 81"), count(server, "Port 82")) == (0, 1)


def test_an_entry_is_not_lost_when_the_server_loses_it(machine, server):
    dana = machine("Dana")
    dana.file("2026-03-05").write("- One\n")
    dana.share()
    server.git("update-ref", "-d", "refs/heads/main")
    dana.share()
    assert count(server, "One") == 1


@pytest.mark.parametrize("kim_shares_first", [True, False])
def test_committed_entries_of_a_teammate_are_neither_shared_again_nor_shown_twice(machine, server, kim_shares_first):
    dana, kim = machine("Dana"), machine("Kim")
    kim.git("init", "-q")
    kim.ok("note", "The ferret proxy drops long headers")
    kim.diary.append("- The gecko was typed by hand\n")
    kim.ok("save", "Refactor auth", *SUMMARY)
    kim.commit()
    if kim_shares_first:
        kim.share()
    dana.share()
    dana.settings.unlink()
    dana.git("init", "-q")
    dana.git("pull", "-q", kim.root, "main")
    assert len(dana.found("ferret")) == 1

    dana.ok("note", "The aardvark service listens on 8443")
    dana.diary.append("- The hamster was typed by hand too\n")
    for one in (dana, kim, dana):
        one.share()
    words = ("ferret", "gecko", "token refresh", "aardvark", "hamster")
    assert [count(server, word, "dana") for word in words] == [0, 0, 0, 1, 1]
    assert [count(server, word, "kim") for word in words] == [1, 1, 1, 0, 0]
    assert dana.copies() == {}


def test_the_servers_paths_and_sizes_do_no_harm(machine, server, tmp_path, monkeypatch):
    def stored(*words, data):
        return subprocess.run(
            ["git", *words], cwd=server.root, input=data, capture_output=True, check=True
        ).stdout.strip()

    def tree(*rows):
        return stored("mktree", "-z", data=b"".join(b"%b %b\t%b\0" % row for row in rows))

    def blob(data):
        return stored("hash-object", "-w", "--stdin", data=data)

    file, folder, note = b"100644 blob", b"040000 tree", blob(b"- A note\n")
    kim = tree(
        (file, blob(f"- Fine \x1b[2J {KEY}\n".encode()), b"fine.md"),
        *((file, note, name) for name in (b"..\\up.md", b"c:x.md", b"nul.md", b"run.sh", b"a\nb.md", b"\xff.md")),
        (b"120000 blob", blob(b"../../../wikimem.yaml"), b"link.md"),
        (file, blob(b"- big\n" * 200_000), b"big.md"),
        (file, blob(b"\xff\x00\x01"), b"binary.md"),
        (folder, tree((folder, tree((file, note, b"up.md")), b"..")), b".."),
    )
    top = tree((folder, tree((folder, kim, b"kim")), b"notes"))
    server.git("update-ref", "refs/heads/main", stored("commit-tree", top, data=b"Odd").decode())
    dana = machine("Dana")
    (tmp_path / "elsewhere").mkdir()
    (dana.root / ".wikimem/team").mkdir(parents=True)
    (dana.root / ".wikimem/team/kim").symlink_to(tmp_path / "elsewhere")

    assert "and 1 more on the server could not be copied" in dana.share().stderr
    [(path, text)] = dana.copies().items()
    assert (path, "Fine" in text, "\x1b" in text, KEY in text) == ("kim/fine.md", True, False, False)
    assert list(tmp_path.rglob("*up.md")) == list((tmp_path / "elsewhere").iterdir()) == []

    monkeypatch.setattr(copies, "MOST_BYTES", 5)
    other = machine("Lee")
    assert "and 2 more" in other.share().stderr and other.copies() == {}
