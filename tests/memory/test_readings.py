"""The cache of parsed YAML never speaks for another text, and is harmless when it is damaged or foreign."""

import pytest

from support.project import Project
from wikimem.config import yamlread
from wikimem.memory import readings


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(yamlread, "own_readings", {})
    project = Project(tmp_path / "project")
    project.settings.write_text("budget: 1234\n")
    project.file("rules").write("---\nowner: @dana\n---\nDeploy on Tuesday.\n")
    assert project.spawn("check").exit_code == 0
    return project


def cache_of(project):
    return project.root / ".wikimem" / readings.FILE_NAME


def seen(project):
    report = project.spawn("status", "--json").json
    return report["budget"], report["files"][0]["owner"]


def test_an_edit_of_the_settings_or_a_header_counts_at_once(project):
    assert seen(project) == (1234, "@dana")
    project.settings.write_text("budget: 4321\n")
    project.file("rules").write("---\nowner: @kim\n---\nDeploy on Tuesday.\n")
    assert seen(project) == (4321, "@kim")


def test_an_idle_check_leaves_it_alone(project):
    before = cache_of(project).stat()
    project.spawn("check")
    assert cache_of(project).stat().st_mtime_ns == before.st_mtime_ns


@pytest.mark.parametrize(
    "damage", [lambda data: data.replace(b"1234", b"9999"), lambda data: data[:-9], lambda _: b"\xff\0", lambda _: b""]
)
def test_a_damaged_one_is_ignored_and_replaced(project, damage):
    whole = cache_of(project).read_bytes()
    cache_of(project).write_bytes(damage(whole))
    assert seen(project) == (1234, "@dana")
    project.spawn("check")
    assert cache_of(project).read_bytes() == whole


def test_a_folder_in_its_place_stops_nothing(project):
    cache_of(project).unlink()
    cache_of(project).mkdir()
    assert project.spawn("check") == (0, "The agent may start. 1 file, 5 of 1234 tokens.\n", "")


def test_one_from_another_folder_is_ignored(project, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / readings.FILE_NAME).write_bytes(cache_of(project).read_bytes())
    readings.recall(project.root / ".wikimem")
    assert yamlread.stored_readings
    readings.recall(tmp_path / "other")
    assert not yamlread.stored_readings


def test_it_keeps_no_sign_in(project):
    project.settings.write_text("sources:\n  wiki: {kind: git, url: 'https://dana:hunter2@wiki.invalid/wiki.git'}\n")
    assert project.spawn("check", "--offline").exit_code == 0
    assert b"hunter2" not in cache_of(project).read_bytes()
