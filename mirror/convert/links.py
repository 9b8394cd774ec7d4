"""Link targets: which are pages, and how to write them safely and the same in every reply."""

import posixpath
import re
from collections.abc import Callable
from urllib.parse import quote, urljoin

from ...config.patterns import lazy_pattern
from .code import rewrite

_SCRIPTED = lazy_pattern(r"(?i)(?:javascript|vbscript|data|blob):")
_SIGNED = lazy_pattern(r"(?i)(?:x-amz-signature|x-goog-signature|signature|sig|hmac|jwt|__token__)=")
_SIGNING = lazy_pattern(
    r"(?i)(?:x-amz-[\w-]+|x-goog-[\w-]+|x-id|signature|sig|hmac|jwt|__token__|token|exp|expires|expirationtimestamp"
    r"|policy|key-pair-id|awsaccesskeyid|googleaccessid|s[tepvri]|spr|sip|srt|ss|sk[a-z]{1,3})="
)
_VOLATILE = lazy_pattern(r"(?i)(?:token|access_token|tok|expires|exp|_|t|ts|timestamp|cb|cachebuster)=")
_SUFFIX = lazy_pattern(r"(?i)(?:(?:\.html)*\.(?:md|markdown|mdown|mkd|mdx)(?:\.erb|\.liquid)?|\.html\.erb)$")
_TARGET = lazy_pattern(
    r"(?m)(?:\]\( ?(?=(?:<[^<>\n]*+>|(?:[^\s()]|\([^\s()]*+\))++)\s*+(?:[)\"'(]|=\d))"
    r"|^ {0,3}\[(?!\^)[^\[\]\n]++\]: *+(?=\S++(?: ++[\"'(].*+)? *+$))"
    r"(<[^<>\n]*+>|(?:[^\s()]|\([^\s()]*+\))++)"
)
_NOT_RELATIVE = lazy_pattern(r"[A-Za-z][\w+.-]*+:|//|#|\{\{")
MEDIA = lazy_pattern(r"(?i)\.(?:png|jpe?g|gif|svg|webp|bmp|pdf|mp[34]|avif|ogg|wav|m4a|webm|mov|canvas)$")


def is_page(path: str) -> bool:
    return _SUFFIX.search(path) is not None


def page_stem(path: str) -> str:
    """The file's name without its folder and its page suffixes."""
    return _SUFFIX.sub("", posixpath.basename(path))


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


def retarget(text: str, link: Callable[[str], str] | None) -> str:
    """Map each relative target with `link`, and remove the signature from the others."""

    def retargeted(match: re.Match[str]) -> str | None:
        old = text[match.start(1) : match.end(1)]
        target = old[1:-1] if old.startswith("<") else old
        relative = target and not _NOT_RELATIVE.match(target)
        new = link(target) if link and relative else unsigned(target)
        return None if new == target else text[match.start() : match.start(1)] + new.replace(" ", "%20")

    return rewrite(text, _TARGET, retargeted) if "](" in text or "]:" in text else text
