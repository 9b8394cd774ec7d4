"""A real Gitea on loopback.

with Gitea() as gitea:
    gitea.add_user("dana")
    url = gitea.add_repository("dana", "notes", private=True)
    gitea.sign_in("dana")  # The test user's git now has dana's password.
"""

import base64
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

from support import needs
from support.needs import free_port, program

PASSWORD = "wikimem-test-password"
ADMIN = "keeper"
_SETTINGS = """\
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self):
        needs.server()
        self._program = os.path.realpath(program("gitea"))
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._process = None

    def __enter__(self):
        # Gitea refuses to run as root, and pytest's folders are closed to any other user.
        self.folder = Path(tempfile.mkdtemp(prefix="wikimem-gitea-"))
        self._client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        try:
            self._install()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._client.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _install(self):
        settings = self.folder / "app.ini"
        settings.write_text(_SETTINGS.format(folder=self.folder, port=self.port))
        self._command = [self._program, "--config", settings, "--work-path", self.folder]
        self._options = {"cwd": self.folder, "env": {"PATH": os.environ["PATH"], "HOME": str(self.folder)}}
        if os.geteuid() == 0:
            self._options |= {"user": 65534, "group": 65534, "extra_groups": []}
            for path in (self.folder, settings):
                os.chown(path, 65534, 65534)
        admin = ["--username", ADMIN, "--password", PASSWORD, "--email", f"{ADMIN}@example.org", "--admin"]
        for words in (["migrate"], ["admin", "user", "create", *admin, "--must-change-password=false"]):
            done = subprocess.run([*self._command, *words], capture_output=True, text=True, **self._options)
            assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]

    def start(self):
        """Come back at the same `url`, with the same data."""
        if self._process:
            return
        log = self.folder / "output.log"
        with log.open("wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self._process = subprocess.Popen([*self._command, "web"], process_group=0, **streams, **self._options)
        give_up = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < give_up:
            with suppress(httpx.TransportError):
                if self._client.get("/api/v1/version").is_success:
                    return
            time.sleep(0.05)
        self.stop()
        raise RuntimeError(f"Gitea did not start:\n{log.read_text()[-2000:]}")

    def stop(self):
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def api(self, method, path, *, user=ADMIN, **body):
        reply = self._client.request(method, f"/api/v1{path}", json=body or None, auth=(user, PASSWORD))
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def browse(self, url, *, user=None):
        return self._client.get(url, follow_redirects=True, auth=user and (user, PASSWORD))

    def add_user(self, name):
        details = {"username": name, "email": f"{name}@example.org", "password": PASSWORD}
        self.api("POST", "/admin/users", must_change_password=False, **details)

    def add_repository(self, owner, name, *, private=False, empty=False, writers=(), readers=()):
        """Returns the clone URL. Unless `empty`, its branch `main` holds a README."""
        details = {"name": name, "private": private, "auto_init": not empty, "default_branch": "main"}
        url = self.api("POST", "/user/repos", user=owner, **details)["clone_url"]
        for permission, users in (("write", writers), ("read", readers)):
            for user in users:
                self.api("PUT", f"/repos/{owner}/{name}/collaborators/{user}", permission=permission)
        return url

    def add_file(self, repository, path, text, *, user=ADMIN):
        """`repository` is `owner/name`."""
        self.api("POST", f"/repos/{repository}/contents/{path}", user=user, content=_encoded(text))

    def write_wiki(self, repository, title, text, *, replacing=None, user=ADMIN):
        """Create a wiki page, or edit and maybe rename the one that an earlier call returned."""
        method, path = ("PATCH", f"page/{replacing['sub_url']}") if replacing else ("POST", "new")
        return self.api(
            method, f"/repos/{repository}/wiki/{path}", user=user, title=title, content_base64=_encoded(text)
        )

    def sign_in(self, user, password=PASSWORD, *, home=None):
        """Give git a stored credential, for the user whose home that is."""
        home = Path(home or Path.home())
        (home / ".git-credentials").write_text(self.url.replace("//", f"//{user}:{password}@") + "\n")
        subprocess.run(["git", "config", "--file", home / ".gitconfig", "credential.helper", "store"], check=True)


def _encoded(text):
    return base64.b64encode(text.encode()).decode()
