import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.locomo import recall
from support.needs import free_port, shared_data
from wikimem.agent.search import finding, search
from wikimem.agent.search import model as models

NOTES = [
    "Lunch is at noon on the terrace.",
    "The TLS certificate expired on Monday, so browsers refused the connection.",
    "Invoices go to accounting by the fifth.",
    "Use tabs in Makefiles.",
]


@pytest.fixture
def notes(project):
    return project.file("2026-03-02").write("".join(f"- {note}\n" for note in NOTES))


def test_a_note_is_found_by_what_it_means(project, notes, find, model):
    query = "site won't open over https"
    assert not find(query)
    assert [hit["text"] for hit in project.ok("search", "--json", query).json["hits"]] == [NOTES[1]]
    notes.replace(NOTES[1], "Water the plants.")
    assert project.ok("search", "--json", query).json["hits"] == []


def test_only_new_text_is_embedded(project, notes, model, monkeypatch):
    search(project.open(), "lunch")
    read, real = [], models.Model.embed
    monkeypatch.setattr(models.Model, "embed", lambda self, text: read.append(text) or real(self, text))
    notes.append("- Dinner is at six.\n")
    search(project.open(), "evening meal")
    assert read == ["Dinner is at six.", "evening meal"]


def test_a_caller_in_a_hurry_gets_words_while_much_is_unread(project, notes, model, monkeypatch):
    monkeypatch.setattr(finding, "_BRIEF_EMBEDDING", -1)
    told = []
    assert search(project.open(), "lunch", tell=told.append)[0].text == NOTES[0]
    assert "yet to read 4 passages" in told[0]


@pytest.fixture
def hub(model, monkeypatch):
    """Serves the real model's files as the hub does, under any name. Gives the requests that it has had."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            path = model / self.path.partition("/resolve/")[2].partition("/")[2]
            data = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if data else 404)
            self.send_header("X-Repo-Commit", "1" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in [name for name in os.environ if name in ("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE")]:
            monkeypatch.delenv(name)
        monkeypatch.delenv("WIKIMEM_SEARCH_MODEL")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield requests
        server.shutdown()


@pytest.mark.parametrize("name", [None, "team/other-model"])
@pytest.mark.slow
def test_the_model_is_fetched_once_by_name(project, notes, hub, name):
    if name:
        project.set("search_model", name)
    first = project.spawn("search", "site won't open over https")
    assert "certificate" in first.stdout, first.output
    assert f"/{name or models.DEFAULT}/resolve/main/onnx/model_quantized.onnx" in hub
    hub.clear()
    assert project.spawn("search", "site won't open over https")[1:] == (first.stdout, "")
    assert hub == []


@pytest.mark.slow
def test_without_the_network_words_are_searched_and_it_says_so(project, notes, hub, monkeypatch):
    with monkeypatch.context() as offline:
        offline.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
        result = project.spawn("search", "lunch")
    assert (result.exit_code, NOTES[0] in result.stdout) == (0, True)
    assert "Searched by words only" in result.stderr
    assert "Searched by words only" in project.spawn("search", "lunch").stderr
    assert hub == []
    assert "words only" not in project.spawn("search", "--meaning", "lunch").stderr


def test_only_the_command_downloads(project, notes, hub):
    script = (
        "import sys; from wikimem.agent.search import *; from wikimem.mirror import open_workspace as o;"
        "print(answer_for(o(), 'When is lunch?').line, 'onnxruntime' in sys.modules, search(o(), 'lunch')[0].line)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True) == "1 False 1\n"
    assert hub == []


@pytest.mark.parametrize("name", ["../model", "/tmp/model", "https://example.org/m", "a/b/c", "~/model", "./model"])
def test_the_settings_cannot_name_a_path(project, notes, name, monkeypatch):
    monkeypatch.setattr(models, "is_installed", lambda: True)
    project.set("search_model", name)
    result = project.ok("search", "lunch")
    assert NOTES[0] in result.stdout
    assert "is not the name of a model on the hub" in result.stderr


def test_a_damaged_model_falls_back_to_words(project, notes, model, tmp_path, monkeypatch):
    (tmp_path / "tokenizer.json").write_bytes((model / "tokenizer.json").read_bytes())
    (tmp_path / "model.onnx").write_bytes(b"no graph")
    monkeypatch.setenv("WIKIMEM_SEARCH_MODEL", str(tmp_path))
    result = project.ok("search", "lunch")
    assert NOTES[0] in result.stdout
    assert "the model does not run" in result.stderr


def test_without_the_extra_nothing_is_said_unless_meaning_is_asked_for(project, notes, monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda _: None)
    assert project.ok("search", "lunch").stderr == ""
    assert "wikimem[semantic]" in project.ok("search", "--meaning", "lunch").stderr


@pytest.mark.slow
def test_recall_by_words_beats_plain_bm25(tmp_path):
    assert recall(shared_data("locomo"), tmp_path, "bm25") == (pytest.approx(46.7, abs=0.1), 786)
    assert recall(shared_data("locomo"), tmp_path, "words")[0] >= 58


@pytest.mark.slow
def test_recall_with_meaning(tmp_path, model):
    assert recall(shared_data("locomo"), tmp_path, "meaning")[0] >= 62
