"""Credentials belong to a site, never to a project: the environment, the system keyring, or `.netrc`."""

import hashlib
import json
import os
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import WikimemError
from .stored import read_json

_SERVICE = "wikimem"
_held: dict[str, str] = {}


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


@contextmanager
def holding(host: str, credential: str) -> Generator[None]:
    """Meanwhile this process uses the credential before any other. It is not stored, and no child inherits it."""
    _held[host.lower()] = credential
    try:
        yield
    finally:
        _held.pop(host.lower(), None)


def store(host: str, credential: str) -> None:
    import keyring

    host = host.lower()
    try:
        keyring.set_password(_SERVICE, host, credential)
    except Exception:  # Each backend has errors of its own, and they may quote the secret.
        raise WikimemError(
            "This machine has no keyring that wikimem can write to.",
            fix=f"Set {variable(host)} in your environment, or add {host} to ~/.netrc.",
        ) from None
    _record(_keyring_hosts() | {host})


def forget(host: str) -> bool:
    """Remove what `store` and `keep_session` saved. False if no credential was stored."""
    host = host.lower()
    with suppress(OSError):
        for session in list(_sessions(host).iterdir()):
            session.unlink()
    if host not in _keyring_hosts():
        return False
    import keyring

    try:
        keyring.delete_password(_SERVICE, host)
    except Exception:
        if _from_keyring(host):
            raise WikimemError(
                f"The keyring did not delete the entry for {host}.", fix="Unlock the keyring and try again."
            ) from None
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
    """Opening a keyring is slow and may prompt, so it is opened only for the hosts that `login` recorded."""
    return read_json(user_folder() / "logins.json", set[str]) or set()


def _record(hosts: set[str]) -> None:
    user_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    (user_folder() / "logins.json").write_text(json.dumps(sorted(hosts)), encoding="utf-8")


def _from_keyring(host: str) -> str | None:
    if host not in _keyring_hosts():
        return None
    import keyring

    try:
        return keyring.get_password(_SERVICE, host)
    except Exception:  # A locked keyring is no credential; the wiki's refusal then names the fix.
        return None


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
