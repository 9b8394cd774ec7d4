"""A Slack-compatible webhook. Its URL is a credential: no more than the host is ever shown or written down."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import httpx

from ...config import credentials
from ...config.errors import UsageError, WikimemError, command
from ...config.text import bytes_hash, one_line
from ...memory.disk import write_whole
from ...memory.secrets import redact
from ..sources.base import Deadline, SourceError
from ..sources.net import is_secure_transport, parse_url, post_once
from ..workspace import Workspace

VARIABLE = "WIKIMEM_WEBHOOK"
_SET = command("schedule", "webhook")


def _account(workspace: Workspace) -> str:
    """Return the webhook's keyring account. It has a slash, so it never matches a source's host."""
    return f"webhook/{bytes_hash(os.fsencode(workspace.root))}"


def _marker(workspace: Workspace) -> Path:
    """Return the file that shows that a webhook was stored, even while the keyring is locked."""
    return credentials.user_folder() / _account(workspace)


def checked(text: str) -> httpx.URL:
    with suppress(SourceError):
        if is_secure_transport(url := parse_url(text.strip())):
            return url
    raise UsageError(
        "The webhook's address is not an https URL.", fix=f"Copy it again from your chat, into {VARIABLE} or: {_SET}"
    )


def find(workspace: Workspace) -> httpx.URL | None:
    if text := os.environ.get(VARIABLE, "").strip():
        return checked(text)
    if not _marker(workspace).exists():
        return None
    if text := credentials.find(_account(workspace)):
        return checked(text)
    raise WikimemError(
        "The keyring does not give out the webhook's address.", fix=f"Unlock it, or set {VARIABLE} for the scheduler."
    )


def store(workspace: Workspace, url: httpx.URL) -> None:
    try:
        credentials.store(_account(workspace), str(url))
    except WikimemError as error:
        raise WikimemError(error.problem, fix=f"Set {VARIABLE} in the scheduler's environment.") from None
    write_whole(_marker(workspace), b"")


def forget(workspace: Workspace) -> bool:
    had = credentials.forget(_account(workspace))
    _marker(workspace).unlink(missing_ok=True)
    return had


def post(url: httpx.URL, lines: Iterable[str]) -> None:
    message = {"text": "\n".join(map(_as_text, lines)), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    try:
        status = post_once(url, message, Deadline(20)).status
    except SourceError as error:
        raise WikimemError(f"the webhook failed: {error.problem}", fix="Check the network and the proxy.") from None
    if not 200 <= status < 300:
        fix = "It is tried again." if status == 429 or status >= 500 else f"Make a new webhook, then: {_SET}"
        raise WikimemError(f"the webhook at {url.host} answered with HTTP {status}.", fix=fix)


def _as_text(line: str) -> str:
    """Slack needs the entities. Compatible servers also obey a bare @channel and Markdown links, so those are split."""
    line = re.sub(r"(?i)(@(?=(?:channel|here|everyone|all)\b)|\](?=\())", "\\1\u200b", one_line(redact(line)))
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
