"""DokuWiki's page ids, and where its links and media lead."""

import re
from typing import NamedTuple
from urllib.parse import quote

from ...convert.links import destination

_WIKIPEDIAS = {"wp": "en", "wpfr": "fr", "wpde": "de", "wpes": "es", "wppl": "pl", "wpjp": "ja", "wpru": "ru"}
_INTERWIKI = {
    **{name: f"https://{language}.wikipedia.org/wiki/" for name, language in _WIKIPEDIAS.items()},
    "doku": "https://www.dokuwiki.org/",
    "rfc": "https://www.rfc-editor.org/rfc/rfc",
    "phpfn": "https://www.php.net/",
    "google": "https://www.google.com/search?q=",
    "tel": "tel:",
}
_EXTERNAL = re.compile(r"(?i)[a-z][a-z0-9.+-]*://")
_SHORTCUT = re.compile(r"([A-Za-z0-9.]+)>(.*)")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+(?:\?.*)?")
_IMAGE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|ico)$")
_FILE = re.compile(
    r"(?i):[^:\s]*\.\w{1,8}$|\.(?:png|jpe?g|gif|svg|webp|ico|pdf|docx?|xlsx?|pptx?|od[tspg]|rtf|txt|csv|conf|xml"
    r"|zip|t?gz|tar|bz2|7z|rar|deb|rpm|mp[34]|og[gv]|wav|webm|swf|vtt|ps)$"
)
_INCLUDES = {"page": "Included page", "section": "Included section"}


def clean_id(name: str) -> str:
    """Normalise a name to a page id. Accents and slashes are kept, since they depend on the wiki's settings."""
    words = re.sub(r"(?:[^\w:./\u0300-\u1fff-]|_)+", "_", name.lower().replace(";", ":"))
    return ":".join(part for piece in words.split(":") if (part := piece.strip("._-")))


class LinkTarget(NamedTuple):
    label: str
    url: str | None
    """None if the address cannot be worked out; the label then shows the target as written."""
    image: bool = False
    written: bool = False
    """Whether the label is the author's own."""
    picture: "LinkTarget | None" = None
    """An image that stands in for the label."""


class Links(NamedTuple):
    base: str
    """The wiki's address, ending in a slash."""
    page: str

    def url(self, page: str | None = None) -> str:
        return f"{self.base}doku.php?id={quote(self.page if page is None else page, safe=':/')}"

    def resolve(self, name: str) -> str:
        """Return the absolute id for an id as written on this page."""
        namespace = self.page.rpartition(":")[0]
        if name.startswith("~"):
            name = f"{self.page}:{name[1:]}"
        elif name.startswith(".") or ":" not in name:
            name = namespace + ":" + re.sub(r"^((?:\.++:)*+\.++)(?=[^:])", r"\1:", name)
        parts: list[str] = []
        for part in name.split(":"):
            if part == "..":
                del parts[-1:]
            elif part not in ("", "."):
                parts.append(part)
        return clean_id(":".join(parts)) + ":" * name.endswith(":")

    def link(self, inner: str) -> LinkTarget:
        """Return the target of `[[inner]]`."""
        target, _, label = (part.strip() for part in inner.partition("|"))
        link = self._target(target)
        if label.startswith("{{") and label.endswith("}}"):
            media = self.media(label[2:-2])
            return link._replace(label=media.label or link.label, picture=media if media.image else None)
        if label and link.url:
            return link._replace(label=label, written=True)
        return link._replace(label=f"{label} ({link.label})") if label else link

    def _target(self, target: str) -> LinkTarget:
        if shortcut := _SHORTCUT.fullmatch(target):
            name, rest = shortcut[1].lower(), shortcut[2].strip()
            if name == "user":
                return LinkTarget(rest, self.url(clean_id(f"user:{rest}")))
            start = self.base if name == "this" else _INTERWIKI.get(name)
            # The wiki's own shortcuts are in a file that it does not publish.
            return LinkTarget(rest or target, destination(start + rest)) if start else LinkTarget(target, None)
        if target.startswith("\\\\"):
            return LinkTarget(target, None)
        if _EXTERNAL.match(target):
            return LinkTarget(target, destination(target))
        if _EMAIL.fullmatch(target):
            return LinkTarget(target, destination(f"mailto:{target}"))
        address, _, anchor = target.partition("#")
        name, mark, query = address.partition("?")
        url = self.url(self.resolve(name) if name else None) + (f"&{query}" if mark else "")
        label = anchor or name.rstrip(":").rpartition(":")[2].lstrip(".~") or self.page
        return LinkTarget(label, destination(url + (f"#{clean_id(anchor)}" if anchor else "")))

    def media(self, inner: str) -> LinkTarget:
        """Return the target of `{{inner}}`, which is media or a plugin's tag."""
        target, _, label = (part.strip() for part in inner.partition("|"))
        if plugin := _SHORTCUT.fullmatch(target):
            name, rest = plugin[1].lower(), plugin[2].strip()
            if name in _INCLUDES:
                page = rest.partition("&")[0]
                return LinkTarget(f"{_INCLUDES[name]}: {page}", self._target(page).url)
            if name == "tag":
                return LinkTarget(f"Tags: {rest}", None)
            return self.placeholder(f"{name} {rest}".strip())
        file, options = target.rsplit("?", 1) if "?" in target else (target, "")
        image = bool(_IMAGE.search(file.partition("?")[0])) and "linkonly" not in options.lower()
        if _EXTERNAL.match(file):
            url = destination(file, image=image)
        elif _FILE.search(file := file.partition("#")[0]):
            url = f"{self.base}lib/exe/fetch.php?media={quote(self.resolve(file), safe=':/')}"
        else:
            return LinkTarget("{{" + inner + "}}", None)  # Not a file: usually a template variable in a command.
        return LinkTarget(label or ("" if image else re.split("[:/]", file)[-1]), url, image, bool(label))

    def placeholder(self, what: str) -> LinkTarget:
        return LinkTarget(f"Not converted: {what}", self.url())
