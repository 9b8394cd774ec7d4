"""A real OpenSSH server on loopback, with its own settings and keys. The machine's ssh set-up is not read or changed.

with Sshd(folder) as sshd:  # The test user's git now signs in with a key that it accepts.
    url = sshd.url(bare_repository)
"""

import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from support import needs
from support.needs import free_port, missing, program

_AS_GIT = ["unshare", "--user", "--map-user=4242", "--map-group=4242", "--mount", "--keep-caps"]
"""sshd takes its accounts from /etc/passwd, so it gets one of its own, in which we are the user `git`."""
_SERVER = """\
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/authorized_keys
Banner {folder}/banner
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
KexAlgorithms curve25519-sha256
PermitUserRC no
DisableForwarding yes
AcceptEnv GIT_PROTOCOL
"""
_CLIENT = """\
Host wiki-alias
    HostName 127.0.0.1
    Port {port}
    User git
Host *
    UserKnownHostsFile {folder}/known_hosts
    GlobalKnownHostsFile /dev/null
    IdentitiesOnly yes
    IdentityAgent none
"""


def new_key(path):
    """Make a key pair, and return the public key."""
    subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


class Sshd:
    def __init__(self, folder):
        needs.server()
        found = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        self._program = os.path.realpath(found or missing("needs `sshd`, of Debian's openssh-server, on PATH"))
        program("ssh"), program("unshare")
        if subprocess.run([*_AS_GIT, "true"], capture_output=True).returncode:
            missing("needs user namespaces")
        self.folder, self.port = folder, free_port()
        self.key, self.banner, self.known_hosts = folder / "key", folder / "banner", folder / "known_hosts"
        self._log = folder / "log"

    def __enter__(self):
        folder = self.folder
        (folder / "passwd").write_text(f"git:x:4242:4242::{folder}:/bin/sh\n")
        (folder / "sshd_config").write_text(_SERVER.format(folder=folder, port=self.port))
        (folder / "ssh_config").write_text(_CLIENT.format(folder=folder, port=self.port))
        self.banner.write_text("")
        self.trust(new_key(folder / "host"))
        self.authorize(new_key(self.key))
        self.use_key(self.key)
        script = 'mount --bind passwd /etc/passwd && exec "$@"'
        words = [*_AS_GIT, "sh", "-c", script, "-", self._program, "-D", "-f", folder / "sshd_config", "-e"]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        give_up = time.monotonic() + 60
        while "Server listening" not in self._log.read_text():
            if self._process.poll() is not None or time.monotonic() > give_up:
                self.stop()
                raise RuntimeError(f"sshd did not start:\n{self._log.read_text()}")
            time.sleep(0.02)
        return self

    def stop(self, *_):
        self._process.kill()
        self._process.wait()

    __exit__ = stop

    def url(self, repository):
        return f"ssh://git@127.0.0.1:{self.port}{repository}"

    def trust(self, host_key):
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {host_key}")

    def authorize(self, public_key, *, before=None):
        """Accept this key alone. `before` is shell code that the server runs ahead of each git command."""
        forced = f'command="{before}; eval $SSH_ORIGINAL_COMMAND" ' if before else ""
        (self.folder / "authorized_keys").write_text(forced + public_key)

    def ssh_command(self, key):
        return shlex.join(["ssh", "-F", str(self.folder / "ssh_config"), "-i", str(key)])

    def use_key(self, key):
        subprocess.run(["git", "config", "--global", "core.sshCommand", self.ssh_command(key)], check=True)

    @property
    def sign_ins(self):
        return self._log.read_text().count("Accepted publickey")
