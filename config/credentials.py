"""Credentials belong to a site, never to a project: the environment, the system keyring, or `.netrc`."""

import hashlib
import json
import os
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from .errors import WikimemError
from .stored import read_json

_SERVICE = "wikimem"
_WAIT_UNATTENDED = 3
_WAIT_FOR_A_PERSON = 120
"""Seconds. A locked keyring may show a prompt, and wait for the answer without end."""
_held: dict[str, str] = {}
_reads: dict[str, "_KeyringCall"] = {}
"""The latest read of each host's entry."""


class _KeyringCall:
    """A call in a thread of its own, so that the caller can give up on it."""

    def __init__(self, call: Callable[[Any], str | None]) -> None:
        import keyring

        self.value: str | None = None
        self.fault: str | None = None
        """Completes "the keyring ..."."""
        self.is_overdue = False
        self.thread = threading.Thread(target=self._run, args=(call, keyring), daemon=True)
        self.thread.start()

    def _run(self, call: Callable[[Any], str | None], keyring: Any) -> None:
        try:
            self.value = call(keyring)
        except keyring.errors.NoKeyringError:
            self.fault = "is not available here"
        except keyring.errors.KeyringLocked:
            self.fault = "is locked"
        except Exception as error:  # Each backend has errors of its own, and they may quote the secret.
            self.fault = f"failed ({type(error).__name__})"

    def wait(self, seconds: float) -> Self:
        self.thread.join(0 if self.is_overdue else seconds)
        self.is_overdue = self.thread.is_alive()
        return self

    @property
    def trouble(self) -> str | None:
        return "does not answer, and may be waiting to be unlocked" if self.thread.is_alive() else self.fault


def variable(host: str) -> str:
    return "WIKIMEM_TOKEN_" + host.upper().replace("-", "__").replace(".", "_").replace(":", "_")


def user_folder() -> Path:
    """This user's own wikimem files, outside every project."""
    base = os.environ.get("XDG_STATE_HOME") or (sys.platform == "win32" and os.environ.get("LOCALAPPDATA"))
    return Path(base or Path.home() / ".local" / "state") / "wikimem"


def find(host: str) -> str | None:
    """The token or `user:secret` for exactly this host."""
    host = host.lower()
    return _held.get(host) or _from_environment(host) or _from_keyring(host) or _from_netrc(host)


def keyring_fault(host: str, *, only_waiting: bool = False) -> WikimemError | None:
    """Return why `find` did not get the credential that `store` saved. A public wiki is read without it anyway."""
    host = host.lower()
    read = _reads.get(host)
    if not (read and read.trouble and host in _keyring_hosts()) or (only_waiting and not read.thread.is_alive()):
        return None
    return WikimemError(
        f"your sign-in for {host} is in the system's keyring, which {read.trouble}.",
        fix=f"Unlock the keyring, or set {variable(host)} in the environment.",
    )


@contextmanager
def holding(host: str, credential: str) -> Generator[None]:
    """Meanwhile this process uses the credential before any other. It is not stored, and no child inherits it."""
    _held[host.lower()] = credential
    try:
        yield
    finally:
        _held.pop(host.lower(), None)


def store(host: str, credential: str) -> None:
    """Put the credential into the keyring, and read it back, since some backends accept it and keep nothing."""
    host = host.lower()

    def write(keyring: Any) -> str | None:
        keyring.set_password(_SERVICE, host, credential)
        return keyring.get_password(_SERVICE, host)

    call = _KeyringCall(write).wait(_WAIT_FOR_A_PERSON)
    if call.value != credential:
        raise WikimemError(
            f"The credential was not stored: the system's keyring {call.trouble or 'did not keep it'}.",
            fix=f"Set {variable(host)} in your environment, add {host} to ~/.netrc, or use an unlocked keyring.",
        )
    _reads.pop(host, None)
    _record(_keyring_hosts() | {host})


def forget(host: str) -> bool:
    """Remove what `store` and `keep_session` saved. False if no credential was stored."""
    host = host.lower()
    with suppress(OSError):
        for session in list(_sessions(host).iterdir()):
            session.unlink()
    if host not in _keyring_hosts():
        return False

    def delete(keyring: Any) -> str | None:
        with suppress(keyring.errors.PasswordDeleteError):  # Also raised if there is no such entry.
            keyring.delete_password(_SERVICE, host)
        return keyring.get_password(_SERVICE, host)

    call = _KeyringCall(delete).wait(_WAIT_FOR_A_PERSON)
    if call.value or call.trouble:
        raise WikimemError(
            f"The entry for {host} was not deleted: the system's keyring {call.trouble or 'kept it'}.",
            fix="Unlock the keyring and try again.",
        )
    _record(_keyring_hosts() - {host})
    return True


def session(host: str, url: str, credential: str) -> str | None:
    """Return the cookies saved when this credential signed in at `url`."""
    with suppress(OSError, ValueError):
        seal, cookies = (_sessions(host) / _digest(url)).read_text(encoding="ascii").split("\n")
        if seal == _digest(cookies + credential):
            return cookies
    return None


def keep_session(host: str, url: str, credential: str, cookies: str) -> None:
    """Save a sign-in's cookies. A failure is ignored, since the next run can sign in again."""
    with suppress(OSError, UnicodeError):
        for folder in (user_folder(), _sessions(host).parent, _sessions(host)):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        descriptor = os.open(_sessions(host) / _digest(url), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(descriptor, "w", encoding="ascii") as file:
            file.write(f"{_digest(cookies + credential)}\n{cookies}")


def _sessions(host: str) -> Path:
    return user_folder() / "sessions" / _digest(host)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:32]


def _from_environment(host: str) -> str | None:
    """Return the host's token. Ambiguous hosts get none: `wiki_example.org` would get `wiki.example.org`'s."""
    if any(part in host for part in ("_", "..", ".-", "-.")) or not host.isascii():
        return None
    return os.environ.get(variable(host), "").strip() or None


def _keyring_hosts() -> set[str]:
    """Return the hosts that `login` recorded. A keyring is slow to open and may prompt, so only they open it."""
    return read_json(user_folder() / "logins.json", set[str]) or set()


def _record(hosts: set[str]) -> None:
    user_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    (user_folder() / "logins.json").write_text(json.dumps(sorted(hosts)), encoding="utf-8")


def _from_keyring(host: str) -> str | None:
    if host not in _keyring_hosts():
        return None
    if host not in _reads or not _reads[host].thread.is_alive():
        _reads[host] = _KeyringCall(lambda keyring: keyring.get_password(_SERVICE, host))
    is_attended = sys.stdin is not None and sys.stdin.isatty() and sys.stderr is not None and sys.stderr.isatty()
    return _reads[host].wait(_WAIT_FOR_A_PERSON if is_attended else _WAIT_UNATTENDED).value


def _from_netrc(host: str) -> str | None:
    named = os.environ.get("NETRC")
    paths = [Path(named)] if named else [Path.home() / ".netrc", Path.home() / "_netrc"]
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        return None
    import netrc

    try:
        entry = netrc.netrc(path).hosts.get(host)  # Not `authenticators`: its `default` entry fits any host.
    except (netrc.NetrcParseError, OSError, UnicodeError):
        return None
    if not entry or not entry[2]:
        return None
    return f"{entry[0]}:{entry[2]}" if entry[0] else entry[2]
