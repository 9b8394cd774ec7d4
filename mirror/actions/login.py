"""Signing in to a site. A credential is proved before it is kept."""

from ...config import credentials
from ...config.errors import UsageError
from .. import sources
from ..sources.base import Deadline, Guarded, Site
from ..sources.net import is_private_line, parse_url


def guard_of(site: Site) -> Guarded | None:
    """None for a source that takes no credential from wikimem."""
    source = sources.connect(site)
    return source if isinstance(source, Guarded) else None


def host_of(site: Site) -> str:
    """The host that the site's credential belongs to."""
    url = parse_url(site.url)
    if not is_private_line(url):
        raise UsageError(
            f"{url.host} is addressed over plain http, and credentials are never sent that way.",
            fix="Use the wiki's https address.",
        )
    return url.host


def sign_in(site: Site, guard: Guarded, credential: str) -> str:
    """Returns the account's name."""
    credential = credential.strip()
    if not credential:
        raise UsageError("No credential was given.", fix=guard.login_help())
    host = host_of(site)
    account = guard.whoami(credential, Deadline(30))
    credentials.store(host, credential)
    return account
