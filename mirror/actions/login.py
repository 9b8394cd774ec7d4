"""Signing in to a site. A credential is proved before it is kept."""

from ...config import credentials
from ...config.errors import UsageError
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
    credential = credential.strip()
    if not credential:
        raise UsageError("No credential was given.", fix=guard.login_help())
    host = host_of(site)
    account = guard.whoami(credential, Deadline(30))
    credentials.store(host, credential)
    return account
