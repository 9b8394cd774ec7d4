import threading

from support.project import Project
from support.servers import Loopback, Response
from wikimem.mirror.sync import run


def test_the_rest_is_loaded_while_the_request_is_in_flight(tmp_path, monkeypatch):
    loaded, overlaps = threading.Event(), []

    def answer(_):
        overlaps.append(loaded.wait(10))
        return Response(body="Deploy on Tuesday.\n", headers={"Content-Type": "text/markdown"})

    monkeypatch.setattr(run, "_load_the_rest", loaded.set)
    monkeypatch.setattr("wikimem.mirror.sync.fetch._LONGEST_START", 60)
    with Loopback(answer) as server:
        project = Project(tmp_path / "project")
        project.settings.write_text(
            f"sources:\n  wiki: {{kind: http, url: '{server.url}'}}\nfiles:\n  rules: {{from: 'wiki:rules.md'}}\n"
        )
        project.ok("pull")
    assert overlaps and all(overlaps)
    assert project.file("rules").body == "Deploy on Tuesday.\n"
