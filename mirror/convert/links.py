"""Link targets that are safe to write, and the same in every reply."""

import re
from urllib.parse import quote, urljoin

_SCRIPTED = re.compile(r"(?i)(?:javascript|vbscript|data|blob):")
_SIGNED = re.compile(r"(?i)(?:x-amz-signature|x-goog-signature|signature|sig|hmac|jwt|__token__)=")
_SIGNING = re.compile(
    r"(?i)(?:x-amz-[\w-]+|x-goog-[\w-]+|x-id|signature|sig|hmac|jwt|__token__|token|exp|expires|expirationtimestamp"
    r"|policy|key-pair-id|awsaccesskeyid|googleaccessid|s[tepvri]|spr|sip|srt|ss|sk[a-z]{1,3})="
)
_VOLATILE = re.compile(r"(?i)(?:token|access_token|tok|expires|exp|_|t|ts|timestamp|cb|cachebuster)=")


def unsigned(url: str, *, image: bool = False) -> str:
    """Remove a signature (a credential that differs in each reply), and an image's tokens and time stamps."""
    if "?" not in url:
        return url
    address, hash_mark, fragment = url.partition("#")
    path, _, query = address.partition("?")
    fields = kept = query.split("&")
    if any(_SIGNED.match(field) for field in fields):
        kept = [field for field in kept if not _SIGNING.match(field)]
    if image:
        kept = [field for field in kept if not _VOLATILE.match(field)]
    return url if kept == fields else path + ("?" if kept else "") + "&".join(kept) + hash_mark + fragment


def destination(url: str, base_url: str | None = None, *, image: bool = False) -> str | None:
    """A target for `[text](...)`, or None for one that is a script or inline data."""
    url = re.sub(r"[\x00-\x1f]", "", url).strip()
    if not url or _SCRIPTED.match(url):
        return None
    try:
        url = urljoin(base_url, url) if base_url else url
    except ValueError:
        return None
    unsafe = r"[\s<>\"`|\\]" if re.fullmatch(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+", url) else r"[\s<>\"`|\\()]"
    return re.sub(unsafe, lambda match: quote(match[0]), unsigned(url, image=image))
