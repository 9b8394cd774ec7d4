"""Running git against one remote: the sign-ins to try, and the cause when none works."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from ....config import credentials
from ..base import Deadline, SourceError
from . import remote
from .run import GitCommand, Result, run
from .user_settings import Setting, settings_at

# git runs this in a shell whose printf is built in, so the secret is in no command line.
_HELPER = (
    '!f() { test "$1" != get || '
    r'printf "username=%s\npassword=%s\n" "$WIKIMEM_GIT_USER" "$WIKIMEM_GIT_SECRET"; }; f'
)
_OWN_SIGN_IN = re.compile(r"credential\.|http\.(.*\.)?extraheader$")
_FOR_SSH = re.compile(r"core\.sshcommand$")
_FOR_HTTP = re.compile(r"credential\.|http\.(.*\.)?(extraheader|proxy|ssl\w+|cookiefile)$")


class Access:
    def __init__(self, url: str, root: Path, *, interactive: bool = False) -> None:
        """`url` has passed `checked_url`. `root` is the workspace, which may lie in a checkout."""
        self._url, self._root, self._interactive = url, root, interactive
        self._host = remote.host_name(url)
        has_token = self._host and os.environ.get(credentials.variable(self._host), "").strip()
        self._token = credentials.find(self._host) if has_token else None  # git has its own keyring and reads .netrc.
        self._accepted = 0
        """The number of the sign-in that last worked, where the next command starts."""
        self._given: set[str] = set()

    def run(self, call: GitCommand, deadline: Deadline, data: bytes = b"") -> Result:
        """Run git with each sign-in, until one is not refused. Prompts come last: such a git cannot be killed whole."""
        call, result = call._replace(online=True), Result(1, b"", "")
        for number, attempt in enumerate(self._attempts(call, deadline)):
            if number < self._accepted:
                continue
            self._given |= set(attempt.settings)
            result = run(attempt, deadline, data)
            if not result.code:
                self._accepted = number
                return result
            if remote.is_ssh(self._url) or not remote.is_turned_away(result.err):
                break
        if self._interactive and remote.wants_person(result.err):
            result = run(call._replace(prompts=True), deadline, data)
        secret = self._token and self._token.rpartition(":")[2]
        return result._replace(err=result.err.replace(secret, "***")) if secret else result

    def _attempts(self, call: GitCommand, deadline: Deadline) -> Iterator[GitCommand]:
        if self._token and self._token.isprintable() and self._url.startswith("https://"):
            yield self._with_token(call, self._token)
        yield call
        # A CI job's token. git sends such a header only to the address in its key, unless it follows a redirect.
        headers = {
            setting.key: setting.value
            for setting in settings_at(self._root, r"^http\..+\.extraheader$", deadline)
            if setting.is_local and f"//{self._host}" in setting.key.lower() and setting.key not in call.settings
        }
        if headers:
            yield call._replace(settings={**call.settings, **headers, "http.followRedirects": "false"})

    def _with_token(self, call: GitCommand, token: str) -> GitCommand:
        """Make the token git's only credential helper, so that no other one stores it.

        Unlike a header, a helper is asked anew after a redirect, and git asks this one only about its own host.
        """
        user, _, secret = token.partition(":") if ":" in token else ("", "", token)
        user = user or ("x-token-auth" if self._host == "bitbucket.org" else "x-access-token")
        origin = f"https://{urlsplit(self._url).netloc.rpartition('@')[2]}"
        kept = {key: value for key, value in call.settings.items() if not _OWN_SIGN_IN.match(key)}
        return call._replace(
            settings={**kept, "credential.helper": "", f"credential.{origin}.helper": _HELPER},
            env={**call.env, "WIKIMEM_GIT_USER": user, "WIKIMEM_GIT_SECRET": secret},
        )

    def failure(self, stderr: str, deadline: Deadline) -> SourceError:
        """Return the error for a failed command, with whatever makes the user's own git behave otherwise."""
        error = remote.failure(self._url, stderr)
        if not self._host:
            return error
        is_http = not remote.is_ssh(self._url) and self._url.startswith("http")
        variable, cause, fix = credentials.variable(self._host), "", error.fix
        is_refused = is_http and remote.is_turned_away(stderr)
        is_https = self._url.startswith("https://")
        settings = settings_at(self._root, r"^(core|credential|http|url)\.", deadline) if deadline.left > 0.1 else []
        if is_refused and self._token and is_https:
            cause, fix = f"The token in {variable} was not accepted.", "Check that it is current and has access."
        elif is_refused and self._token:
            cause, fix = f"{variable} is only sent over https.", "Start the url in wikimem.yaml with https://."
        elif unused := next((each for each in settings if self._is_unused(each, is_http=is_http)), None):
            cause = f"This checkout sets {unused.name}, which wikimem does not use outside it."
            fix = f"If the wiki needs it too, set it for your user: git config --global {unused.name} VALUE"
        elif is_refused and (asker := _asker(settings)):
            cause = f"Your git gets a password from {asker}, which wikimem does not run, since it may prompt."
            fix = f"Give git a credential helper{f', or set {variable}' * is_https}."
        elif is_refused and is_https:
            fix = f"Set {variable} to a token. Or: {fix}"
        return type(error)(f"{error.problem} {cause}".strip(), fix=fix)

    def _is_unused(self, setting: Setting, *, is_http: bool) -> bool:
        """Return whether it is a setting of the checkout that would change how git reaches the remote."""
        if not setting.is_local or setting.key in self._given:
            return False
        if setting.key.endswith(".insteadof"):
            return self._url.startswith(setting.value)
        is_for_host = setting.key.count(".") == 1 or self._host in setting.key.lower()
        return is_for_host and bool((_FOR_HTTP if is_http else _FOR_SSH).match(setting.key))


def _asker(settings: list[Setting]) -> str | None:
    """Return the name of the setting by which the user's git would ask a program for a password."""
    if os.environ.get("GIT_ASKPASS"):
        return "GIT_ASKPASS"
    return next((setting.name for setting in settings if setting.key == "core.askpass" and setting.value), None)
