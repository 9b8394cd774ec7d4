"""`doctor` on macOS, with a stand-in for launchctl."""

import sys

from wikimem.agent.diagnose_path import diagnose_path


def test_doctor_tells_that_an_app_from_the_dock_would_not_find_wikimem(project, tmp_path, monkeypatch):
    folder = tmp_path / "local bin"
    folder.mkdir()
    for name, script in {"wikimem": "", "launchctl": 'echo "$DOCK_PATH"'}.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    workspace = project.open()
    monkeypatch.setattr(sys, "platform", "darwin")

    [found] = diagnose_path(workspace)
    assert found.fix.endswith(f"sudo launchctl config user path '/usr/bin:/bin:/usr/sbin:/sbin:{folder}'")

    monkeypatch.setenv("DOCK_PATH", f"/usr/bin:{folder}")
    assert not list(diagnose_path(workspace))
