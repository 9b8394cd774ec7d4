"""git's settings as the user's own git sees them in the workspace, with those of its checkout."""

from pathlib import Path
from typing import NamedTuple

from ..base import Deadline
from .run import GitCommand, run

_COMMITTING = r"^((user|author|committer)\.(name|email)|user\.signingkey|gpg\..*|commit\.gpgsign)$"
_SPELLINGS = ("sshCommand", "askPass", "extraHeader", "insteadOf", "sslCAInfo", "sslVerify", "sslCert", "sslKey")


class Setting(NamedTuple):
    key: str
    value: str
    is_local: bool
    """It is the checkout's own, so it does not apply in wikimem's private repository."""

    @property
    def name(self) -> str:
        """The key for a message. An address in its middle may hold a secret, and is left out."""
        section, *address, last = self.key.split(".")
        last = next((spelling for spelling in _SPELLINGS if spelling.lower() == last), last)
        return f"{section}.{'URL.' * bool(address)}{last}"


def settings_at(root: Path, pattern: str, deadline: Deadline) -> list[Setting]:
    """Return the settings whose keys match, the one that prevails last. A key without a value means `true`."""
    words = ["config", "-z", "--show-scope", "--get-regexp", pattern]
    fields = run(GitCommand(words, None, root, as_user=True), deadline).out.decode("utf-8", "surrogateescape")
    scopes, rows = fields.split("\0")[::2], (row.partition("\n") for row in fields.split("\0")[1::2])
    return [
        Setting(key, value if has_value else "true", scope in ("local", "worktree"))
        for scope, (key, has_value, value) in zip(scopes, rows, strict=False)
    ]


def for_committing(root: Path, deadline: Deadline) -> tuple[dict[str, str], bool]:
    """Return the settings for the user's name, address and signature, and whether commits are to be signed."""
    settings = {setting.key: setting.value for setting in settings_at(root, _COMMITTING, deadline)}
    is_signed = settings.pop("commit.gpgsign", "").lower() not in ("", "false", "no", "off", "0")
    return {**settings, "i18n.commitEncoding": "UTF-8"}, is_signed
