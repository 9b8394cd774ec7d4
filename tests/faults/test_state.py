"""Whatever happens to .wikimem, the next run mends it, and nothing is confirmed on the strength of it."""

import random
import shutil

import pytest

from faults import scenes
from faults.scenes import RULES, RUNBOOK, Saved, publish, visible

pytestmark = pytest.mark.slow


def garbled(data):
    spoilt, chance = bytearray(data or b"x"), random.Random(len(data))
    for _ in range(1 + len(data) // 200):
        spoilt[chance.randrange(len(spoilt))] ^= chance.randrange(1, 256)
    return bytes(spoilt)


DAMAGES = {
    "emptied": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "garbled": garbled,
    "deleted": None,
    "of the other kind": None,
}


def spoil(path, how):
    """False if that cannot happen to a folder."""
    is_folder = path.is_dir()
    if DAMAGES[how] and is_folder:
        return False
    data = b"" if is_folder else path.read_bytes()
    shutil.rmtree(path) if is_folder else path.unlink()
    if DAMAGES[how]:
        path.write_bytes(DAMAGES[how](data))
    elif how != "deleted" and is_folder:
        path.write_text("A file.\n")
    elif how != "deleted":
        (path / "inner").mkdir(parents=True)
    return True


@pytest.mark.parametrize("how", DAMAGES)
def test_any_piece_of_the_state_may_be_damaged(project, wiki, later, how, record_property):
    """The wiki's changes are known here but not pulled yet, so every stored text is still needed."""
    scenes.linked(project, wiki)
    project.git("init", "-q")
    project.commit()
    publish(wiki, "Rules", RULES.replace("port 80", "port 81"))
    publish(wiki, "Runbook", RUNBOOK.replace("make", "just"))
    assert project.run("check", "--no-pull").exit_code == 1
    later(days=2)  # The daily tidying is due.
    saved, before, state = Saved(project, wiki), project.snapshot(), project.root / ".wikimem"
    project.ok("pull")
    after, cases = project.snapshot(), 0
    saved.restore()

    for path in sorted(state.rglob("*")):
        saved.restore()
        if not spoil(path, how):
            continue
        cases += 1
        assert project.run("status").exit_code == 1, path
        assert project.run("log").exit_code == 0, path
        assert project.snapshot() == before, path

        result = project.run("pull")

        if "conflict" in project.findings("rules"):  # Its base was in this one place, and is never guessed.
            assert "texts" in path.parts
            assert project.snapshot() == after | {(rules := project.file("rules").path): before[rules]}, path
        else:
            assert (result.exit_code, project.snapshot()) == (0, after), f"{path}\n{result.output}"
        again = project.run("check", "--json").json
        assert (again["changes"], again["errors"]) == ([], []), path
        assert ".wikimem" not in project.git("status", "--porcelain").stdout, path
    assert cases > 10
    record_property("points", cases)


@pytest.mark.parametrize("how", DAMAGES)
def test_any_piece_of_a_git_cache_may_be_damaged(tmp_path, open_wiki, how, record_property):
    wiki = open_wiki("git")
    project = scenes.Project(tmp_path / "project", wiki)
    scenes.merge(project, wiki)
    saved, cases = Saved(project, wiki), 0
    project.ok("pull")
    after = visible(project)
    saved.restore()

    for path in sorted((project.root / ".wikimem" / "sources").rglob("*")):
        saved.restore()
        if spoil(path, how):
            cases += 1
            result = project.run("pull")
            assert (result.exit_code, visible(project)) == (0, after), f"{path}\n{result.output}"
    assert cases > 5
    record_property("points", cases)


@pytest.mark.parametrize("how", DAMAGES)
def test_a_damaged_displaced_file_is_not_taken_for_an_edit(project, wiki, how):
    scenes.merge(project, wiki)
    project.ok("pull")
    after, [displaced] = visible(project), (project.root / ".wikimem" / "swap").iterdir()
    spoil(displaced, how)

    project.ok("check")

    assert visible(project) == after
    project.ok("pull")


def test_a_file_in_the_place_of_the_state_is_named(project, wiki):
    scenes.merge(project, wiki)
    shutil.rmtree(project.root / ".wikimem")
    (project.root / ".wikimem").write_text("Mine.\n")

    result = project.run("pull")

    assert result.exit_code == 1
    assert ".wikimem is not a folder" in result.output
    assert (project.root / ".wikimem").read_text() == "Mine.\n"


@pytest.mark.parametrize("field", ['"at": 1e99', '"at": NaN', '"file": 7', '"why": null', '"note": []', '"hash": {}'])
def test_a_history_line_with_a_wrong_value_is_passed_over(project, wiki, field):
    scenes.merge(project, wiki)
    project.ok("pull")
    listed = project.ok("log").stdout
    [log] = (project.root / ".wikimem" / "history").iterdir()
    log.write_text(f"{log.read_text()}\n{log.read_text().splitlines()[-1][:-1]}, {field}}}")

    assert project.ok("log").stdout == listed
    project.ok("undo", "rules")
