"""Full, read-only and separately mounted folders. All are real mounts, in a namespace that ends with the tests."""

import os
import shutil
import subprocess
import sys

import pytest

from faults import scenes
from faults.scenes import TYPED, Saved, assert_recovers, assert_whole, is_kept, visible
from support.needs import missing, program

pytestmark = pytest.mark.slow


def test_with_real_mounts(tmp_path):
    """A process cannot leave its namespace again, so the tests below run in a pytest of their own."""
    unshare = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True).returncode:
        missing("needs user and mount namespaces")
    options = [
        "-q",
        "-n0",
        "-mslow",
        "--tb=short",
        "-p",
        "no:cacheprovider",
        "-o",
        "python_functions=mounted_*",
        f"--basetemp={tmp_path}/inner",
    ]
    command = [*unshare, sys.executable, "-m", "pytest", __file__, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def mount(*arguments):
    subprocess.run(["mount", *map(str, arguments)], check=True)


def move_to_small_disk(folder, options="size=1m"):
    shutil.copytree(folder, copy := f"{folder.parent}/copy")
    mount("-t", "tmpfs", "-o", options, "none", folder)
    shutil.copytree(copy, folder, dirs_exist_ok=True)
    shutil.rmtree(copy)


def leave_free(folder, resource, units):
    disk = os.statvfs(folder)
    if resource == "size":
        mount("-o", f"remount,size={(disk.f_blocks - disk.f_bfree + units) * disk.f_frsize}", folder)
    else:
        mount("-o", f"remount,nr_inodes={disk.f_files - disk.f_ffree + units}", folder)


@pytest.mark.parametrize(
    ("name", "resource"),
    [*((name, "size") for name in ("pull", "resolve", "push", "link", "init")), ("pull", "inodes")],
)
def mounted_a_disk_may_fill_up_at_any_level(run, project, wiki, name, resource):
    scene = getattr(scenes, name)(project, wiki)
    saved, before = Saved(project, wiki), visible(project)
    move_to_small_disk(project.root, "size=4m,nr_inodes=1000")
    project.ok(*scene.command)
    after, indexes = visible(project), scenes.texts(project) if name == "init" else ()

    for free in range(100):
        saved.restore()
        leave_free(project.root, resource, free)
        result = run(project, *scene.command)
        where = f"{free} free:\n{result.output}"
        if name != "push":
            assert_whole(project, before, after, where, indexes=indexes)
        if name == "pull" and "port 81" not in project.file("rules").body:
            assert run(project, "check").exit_code == 1, where
        if result.exit_code:
            assert "No space left on device" in result.output, where
        mount("-o", "remount,size=4m,nr_inodes=1000", project.root)
        if result.exit_code and not (name == "init" and project.settings.exists()):
            project.ok(*scene.command)
        assert_recovers(project, after, where)
        assert all(is_kept(project, file, text) for file, text in scene.typed.items()), where
        if result.exit_code == 0:
            break
    assert 0 < free < 99


@pytest.mark.parametrize("folder", [".", "memory", ".wikimem", ".wikimem/texts", ".wikimem/history", "memory/rules.md"])
def mounted_a_read_only_place_is_named_and_fools_no_check(run, project, wiki, folder):
    scenes.merge(project, wiki)
    place, before = project.root / folder, visible(project)
    mount("--bind", "-o", "ro", place, place)

    for command in ("pull", "check", "reset rules", "verify rules"):
        result = run(project, *command.split())
        assert result.exit_code == 1, f"{command}\n{result.output}"
        assert str(place) in result.output, f"{command}\n{result.output}"
        assert visible(project) == before
    assert "behind" in run(project, "check").output

    subprocess.run(["umount", place], check=True)
    project.ok("pull")
    assert "port 81" in project.file("rules").body
    assert TYPED in project.file("rules").body


def mounted_a_read_only_workspace_that_is_up_to_date_passes(run, project, wiki):
    scenes.merge(project, wiki)
    project.ok("pull")
    shutil.rmtree(project.root / ".wikimem")
    mount("--bind", "-o", "ro", project.root, project.root)

    assert run(project, "check").exit_code == 0


@pytest.mark.parametrize("how", ["another disk", "the same disk"])
def mounted_memory_may_be_a_mount_of_its_own(run, project, wiki, how):
    """As a container's volume is. No draft can be renamed into it, so a kill leaves one there for the next run."""
    scenes.merge(project, wiki)
    project.set("files.copy.from", "wiki:Rules.md")
    saved, memory = Saved(project, wiki), project.root / "memory"
    move_to_small_disk(memory) if how == "another disk" else mount("--bind", memory, memory)
    whole = run(project, "pull")
    assert whole.exit_code == 0, whole.output
    after = visible(project)
    assert sorted(after) == ["memory/copy.md", "memory/rules.md", "wikimem.yaml"]

    points = [n for n, point in enumerate(whole.points, 1) if str(memory) in point or "exchange" in point]
    assert points
    for n in points:
        saved.restore()
        run(project, "pull", faults={n: ["kill"]})
        assert_recovers(project, after, n)
