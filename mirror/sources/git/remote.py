"""A git remote's address: which ones are safe to hand to git, and what to say when it fails."""

import re
import shlex
from pathlib import Path
from urllib.parse import unquote

from ....config.text import one_line
from ..base import Denied, SignInError, SourceError
from ..tree.paths import local_path
from .run import PROTOCOLS

SCP = re.compile(r"(?:(?P<user>[^@/:\s]+)@)?(?P<host>[^@/\\:\s]{2,}):(?!//|:)(?P<path>.+)")
_USERINFO = re.compile(r"\b([a-z+]+)://(\S*)@", re.IGNORECASE)
_BAD_REF = re.compile(r"^[-+/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$|^@?$")
_REFUSED = re.compile(
    r"authentication failed|could not read (username|password)|permission denied \(|returned error: 40[13]"
    r"|access denied|invalid credentials|terminal prompts disabled|permission to \S+ denied",
    re.IGNORECASE,
)
_ABSENT = re.compile(r"repository .*not (found|exist)|does not appear to be a git repo|not valid: is this a git", re.I)
_NETWORK = re.compile(
    r"could not resolve|unable to (access|connect|look up)|connection (refused|reset|closed|timed out)"
    r"|network is unreachable|no route to host|rpc failed|early eof|unexpected disconnect|no space left|quota",
    re.IGNORECASE,
)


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
    lines = [re.sub(r"^((fatal|error|remote):\s*)+", "", line.strip()) for line in public(stderr).splitlines()]
    lines = [line for line in lines if line and not line.lower().startswith(("hint:", "warning:"))]
    return one_line(lines[0] if lines else "no reason given")[:300].rstrip(".")


def is_outside(stderr: str) -> bool:
    """Whether a failure lies with the network, the server or the disk, so that a new cache would not help."""
    return any(pattern.search(stderr) for pattern in (_REFUSED, _ABSENT, _NETWORK))


def wants_person(stderr: str) -> bool:
    return bool(_REFUSED.search(stderr)) or "Host key verification failed" in stderr


def failure(url: str, stderr: str) -> SourceError:
    shown = one_line(public(url))
    probe = shlex.join(["git", "ls-remote", shown])
    if "Host key verification failed" in stderr:
        return SignInError(f"ssh does not know or trust the host of {shown}.", fix=f"Check its key once: {probe}")
    if _REFUSED.search(stderr):
        return SignInError(
            f"{shown} needs a sign-in, or refused the one that git has.",
            fix=f"Give git a credential helper or an ssh agent, until this works without asking: {probe}",
        )
    if _ABSENT.search(stderr):
        is_path = "does not appear to be" in stderr  # It may be on a drive that is not mounted.
        return (SourceError if is_path else Denied)(
            f"there is no repository at {shown}, or your account may not read it.",
            fix=f"Check the url and your access (a wiki needs its first page): {probe}",
        )
    return SourceError(f"git cannot use {shown}: {said(url, stderr)}.", fix=f"Check the network or VPN: {probe}")
