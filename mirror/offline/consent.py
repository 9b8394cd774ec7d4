"""A person's consent to copying a wiki with their sign-in.

It is kept outside the project, since wikimem.yaml arrives with a clone. It covers one wiki and the scopes that were
shown, so a wider `search` needs a new one.
"""

import json
from pathlib import Path

from ...config import credentials, stored
from ...config.refs import EVERYTHING, SourceSpec, is_url, without_password
from ...config.text import bytes_hash
from ...memory.disk import write_whole
from ..sources.base import Deadline, SourceError

ANONYMOUS = "anyone"


def account_of(source: SourceSpec) -> str:
    """Return a name for the account that reads the source. It reveals no credential."""
    if source.kind in ("folder", "git"):  # git keeps its credentials to itself.
        return ANONYMOUS
    from ..sources.net import parse_url

    return account_at(parse_url(source.url).host) or ANONYMOUS


def account_at(host: str) -> str | None:
    """Return a hash of the host and the stored credential's user name, or of its token if it has no name."""
    credential = credentials.find(host)
    return credential and bytes_hash(f"{host} {credential.partition(':')[0]}".encode("utf-8", "replace"))


def is_needed(source: SourceSpec) -> bool:
    """Return whether the source is read with a stored sign-in, and nobody on this machine has agreed to its copy."""
    agreed = _agreed(source)
    if EVERYTHING in agreed or agreed.issuperset(source.search):
        return False
    return _git_signs_in(source.url) if source.kind == "git" else account_of(source) != ANONYMOUS


def give(source: SourceSpec) -> None:
    credentials.user_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    record = {"url": without_password(source.url), "search": sorted({*_agreed(source), *source.search})}
    write_whole(_record(source), json.dumps(record, indent=2).encode(), mode=0o600)


def extent(source: SourceSpec) -> str:
    """Return what would be copied, as a phrase: `ENG, OPS of https://example.org/wiki`."""
    what = "every page" if EVERYTHING in source.search else ", ".join(source.search)
    return f"{what} of {without_password(source.url)}"


def _record(source: SourceSpec) -> Path:
    key = bytes_hash(json.dumps([source.kind, source.url, source.ref]).encode())
    return credentials.user_folder() / "consents" / f"copy-{key}.json"


def _agreed(source: SourceSpec) -> set[str]:
    return stored.read_json(_record(source), lambda record: set[str](record["search"])) or set()


def _git_signs_in(written: str) -> bool:
    """Return whether git may need a sign-in: always over ssh, and over http unless a stranger is served too."""
    from ..sources.git.remote import checked_url, is_ssh
    from ..sources.git.run import GitCommand, run

    deadline, here = Deadline(10), Path.cwd()
    rewritten = GitCommand(["ls-remote", "--get-url", checked_url(written, here)], None, here, as_user=True)
    url = run(rewritten, deadline).out.decode("utf-8", "replace").strip() or written  # By the user's `insteadOf`.
    if not is_url(url):
        return is_ssh(url)
    from ..sources.net import peek

    try:
        reply = peek(f"{url.rstrip('/')}/info/refs?service=git-upload-pack", deadline)
    except SourceError:
        return True
    return reply.status != 200 or reply.media_type == "text/html"
