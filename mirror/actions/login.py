"""Signing in to a site. A credential is proved before it is kept."""

from contextlib import ExitStack

from ...config import credentials
from ...config.errors import UsageError, WikimemError
from .. import sources
from ..offline.consent import account_at
from ..offline.refresh import drop_copies
from ..sources.base import Authenticating, Deadline, Site
from ..sources.net import is_secure_transport, parse_url


def guard_of(site: Site) -> Authenticating | None:
    """Return the site's source, or None if it takes no credential from wikimem."""
    source = sources.connect(site)
    return source if isinstance(source, Authenticating) else None


def host_of(site: Site) -> str:
    """Return the host that the site's credential belongs to."""
    url = parse_url(site.url)
    if not is_secure_transport(url):
        raise UsageError(
            f"{url.host} is addressed over plain http, and credentials are never sent that way.",
            fix="Use the wiki's https address.",
        )
    return url.host


def sign_out(host: str) -> bool:
    """Forget the host's stored credential, and the offline copies that were read with it. False if none was stored."""
    account = account_at(host)
    forgotten = credentials.forget(host)
    if account and account != account_at(host):
        drop_copies(account)
    return forgotten


def sign_in(site: Site, guard: Authenticating, credential: str) -> str:
    """Check the credential with the wiki, store it, and return the account's name."""
    host, account = _proved(site, guard, credential.strip())
    credentials.store(host, credential.strip())
    return account


def sign_in_for(run: ExitStack, site: Site, guard: Authenticating, credential: str) -> tuple[str, WikimemError | None]:
    """Like `sign_in`, but the credential works until `run` closes even if it cannot be stored.

    Return the account's name, and why the credential was not stored if it was not.
    """
    host, account = _proved(site, guard, credential.strip())
    run.enter_context(credentials.holding(host, credential.strip()))
    try:
        credentials.store(host, credential.strip())
    except WikimemError as error:
        return account, error
    return account, None


def _proved(site: Site, guard: Authenticating, credential: str) -> tuple[str, str]:
    if not credential:
        raise UsageError("No credential was given.", fix=guard.login_help())
    return host_of(site), guard.whoami(credential, Deadline(30))
