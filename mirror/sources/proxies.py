"""Which proxy a request goes through. httpx's own reading of NO_PROXY fails on IPv6, and ignores address ranges."""

import ipaddress
import re
from urllib.request import getproxies, proxy_bypass

import httpx


def proxy_for(url: httpx.URL) -> str | None:
    """Return the proxy that the environment or the system names for `url`, or None for a direct connection."""
    named = getproxies()
    proxy = named.get(url.scheme) or named.get("all")
    if not proxy or any(_covers(entry, url) for entry in re.findall(r"[^,\s]+", named.get("no", "").lower())):
        return None
    if "no" not in named and proxy_bypass(url.host):  # The exceptions in the settings of Windows and macOS.
        return None
    return re.sub(r"(?i)^socks://", "socks5://", proxy) if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, url: httpx.URL) -> bool:
    """Match an entry of NO_PROXY: `*`, a domain, an address or a range, with or without a scheme and a port."""
    scheme, _, place = entry.rpartition("://")
    with_port = re.fullmatch(r"(\[.*\]|[^:]*):([0-9]{1,5})", place)
    host, port = with_port.groups() if with_port else (place, None)
    if scheme not in ("", "all", url.scheme):
        return False
    if port and int(port) != (url.port or (443 if url.scheme == "https" else 80)):
        return False
    try:
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(re.sub(r"[\[\]]", "", host), strict=False)
    except ValueError:
        return host == "*" or f".{url.host}".endswith("." + host.lstrip("*."))
