"""A git remote's address: which ones are safe to hand to git, and what to say when it fails."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ....config.errors import shell_line
from ....config.text import one_line
from ..base import Denied, SignInError, SourceError
from ..tree.paths import local_path
from .run import PROTOCOLS

SCP = re.compile(r"(?:(?P<user>[^@/:\s]+)@)?(?P<host>[^@/\\:\s]{2,}):(?!//|:)(?P<path>.+)")
_USERINFO = re.compile(r"\b([a-z+]+)://(\S*)@", re.IGNORECASE)
_BAD_REF = re.compile(r"^[-+/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$|^@?$")
# Only a failure needs these, so they are not compiled at import.
_REFUSED = (
    r"(?i)authentication failed|could not read (username|password)|permission denied \(|returned error: 40[13]"
    r"|access denied|invalid credentials|terminal prompts disabled|permission to \S+ denied"
    r"|too many authentication failures"
)
_ABSENT = r"(?i)repository .*not (found|exist)|does not appear to be a git repo|not valid: is this a git"
_NETWORK = (
    r"(?i)could not resolve|unable to (access|connect|look up)|connection (refused|reset|closed|timed out)"
    r"|network is unreachable|no route to host|rpc failed|early eof|unexpected disconnect|no space left|quota"
)
_HOST_KEY = r"Host key verification failed"
_CHANGED_KEY = r"[Hh]ost key for (\S+) has changed"
_OPEN_KEY = r"Permissions \d+ for '(.+)' are too open"
_LABEL = r"(?i)^((fatal|error|remote):\s*)+"
_NO_REASON = r"(?i)\W*$|hint:|warning:|disconnected from |connection to \S+ closed\."


def checked_url(url: str, root: Path) -> str:
    """Return `url` for git, as a known transport or an absolute path. Raises `SourceError` for any other."""
    scheme, is_url, rest = url.partition("://")
    remote = SCP.fullmatch(url)
    if (
        not url
        or not url.isprintable()
        or url.startswith("-")
        or re.match(r"[\w+.-]*::", url)
        or (is_url and (scheme not in PROTOCOLS or re.match(r"([^/]*@)?\[?-", unquote(rest))))
        or (not is_url and remote and "-" in (remote["host"][0], remote["path"][0]))
    ):
        raise SourceError(
            "its url is not an https, http, ssh or git address, or a path.", fix="Correct the url in wikimem.yaml."
        )
    return url if is_url or remote else str(local_path(url, root))


def checked_ref(ref: str) -> str:
    if _BAD_REF.search(ref):
        raise SourceError(f"'{one_line(ref)}' cannot be the name of a branch or tag.", fix="Use a plain name: main")
    return ref


def is_ssh(url: str) -> bool:
    return url.startswith("ssh://") or ("://" not in url and bool(SCP.fullmatch(url)))


def host_name(url: str) -> str:
    """Return the host of a remote in lower case, or "" for a path."""
    if "://" not in url:
        found = SCP.fullmatch(url)
        return found["host"].lower() if found else ""
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def public(text: str) -> str:
    """Remove the credentials from the URLs in `text`. Over http even a lone user name may be a token."""

    def without(found: re.Match[str]) -> str:
        user = f"{found[2].partition(':')[0]}@" if found[1] == "ssh" else ""
        return f"{found[1]}://{user}"

    return _USERINFO.sub(without, text)


def said(url: str, stderr: str) -> str:
    """Return the reason that git or the server gave, without credentials."""
    if found := _USERINFO.match(url):
        secrets = found[2].split(":", 1)[found[1] == "ssh" :]
        for secret in {spelling for part in secrets[-1:] for spelling in (part, unquote(part)) if spelling}:
            stderr = public(stderr).replace(secret, "***")
    lines = _reasons(public(stderr))
    return one_line(lines[0] if lines else "no reason given")[:300].rstrip(".")


def _reasons(stderr: str) -> list[str]:
    """Return the lines that say what went wrong. An ssh server's banner comes before them, and may say anything."""
    before, is_from_ssh, _ = stderr.partition("fatal: Could not read from remote repository")
    lines = [line.strip() for line in before.splitlines() if not re.match(_NO_REASON, re.sub(_LABEL, "", line.strip()))]
    if is_from_ssh:
        labelled = next((n for n, line in enumerate(lines) if line.startswith(("fatal:", "remote:"))), -1)
    else:
        labelled = next((n for n, line in enumerate(lines) if re.match(_LABEL, line)), 0)
    return [re.sub(_LABEL, "", line) for line in lines[labelled:]]


def _says(stderr: str, *patterns: str) -> bool:
    return any(re.search(pattern, line) for line in _reasons(stderr) for pattern in patterns)


def is_outside(stderr: str) -> bool:
    """Whether a failure lies with the network, the server or the disk, so that a new cache would not help."""
    return _says(stderr, _REFUSED, _ABSENT, _NETWORK, _HOST_KEY)


def is_turned_away(stderr: str) -> bool:
    """Whether another sign-in might help. Hosts also say "not found" to an account that may not read."""
    return _says(stderr, _REFUSED, _ABSENT)


def wants_person(stderr: str) -> bool:
    return _says(stderr, _REFUSED, _HOST_KEY) and not re.search(_CHANGED_KEY, stderr)


def failure(url: str, stderr: str) -> SourceError:
    shown = one_line(public(url))
    probe = shell_line(["git", "ls-remote", shown])
    if _says(stderr, _HOST_KEY) and (changed := re.search(_CHANGED_KEY, stderr)):
        forget = shell_line(["ssh-keygen", "-R", one_line(changed[1])])
        return SignInError(
            f"the host key of {shown} has changed, so ssh refuses it. It may not be the same server.",
            fix=f"Ask who runs it. Only if they replaced the key: {forget}, and then {probe}",
        )
    if _says(stderr, _HOST_KEY):
        return SignInError(f"ssh does not know or trust the host of {shown}.", fix=f"Check its key once: {probe}")
    if _says(stderr, _REFUSED) and (key := re.search(_OPEN_KEY, stderr)):
        return SignInError(
            f"{shown} needs a sign-in, and ssh ignores your key, since others can read its file.",
            fix=shell_line(["chmod", "600", one_line(key[1])]),
        )
    if _says(stderr, _REFUSED):
        return SignInError(
            f"{shown} needs a sign-in, or refused the one that git has.",
            fix=f"Give git a credential helper or an ssh agent, until this works without asking: {probe}",
        )
    if _says(stderr, _ABSENT):
        is_path = "does not appear to be" in stderr  # It may be on a drive that is not mounted.
        return (SourceError if is_path else Denied)(
            f"there is no repository at {shown}, or your account may not read it.",
            fix=f"Check the url and your access (a wiki needs its first page): {probe}",
        )
    return SourceError(f"git cannot use {shown}: {said(url, stderr)}.", fix=f"Check the network or VPN: {probe}")
