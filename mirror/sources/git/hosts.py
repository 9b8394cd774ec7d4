"""How GitHub, GitLab, Gitea and Azure DevOps spell clone URLs, web addresses and wiki files. No network."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import parse_qs, quote, unquote, unquote_plus, urljoin, urlsplit

from ..base import Located
from ..tree.names import bare, is_page
from ..tree.source import quoted
from .remote import SCP, public

_FAMILIES = {"github": "github", "gitlab": "gitlab", "gitea": "gitea", "forgejo": "gitea", "codeberg": "gitea"}
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "gitea.com", "codeberg.org", "bitbucket.org")
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_WIKI_PAGE = re.compile(r"/(?P<repo>.+?)/-/wikis(?:/(?P<page>.*))?|/(?P<repo2>[^/]+/[^/]+)/wiki(?:/(?P<page2>.*))?")
_FILE_PAGE = re.compile(
    r"/(?P<repo>.+?)/-/(?:blob|raw|tree)/(?P<rest>.+)"
    r"|/(?P<repo2>[^/]+/[^/]+)/(?:(?:src|raw)/(?:branch|tag|commit)|(?P<github>blob|tree|raw))/(?P<rest2>.+)"
)
_AZURE_PAGE = re.compile(r"/(?P<project>.+?)/_(?:git/(?P<repo>[^/]+)|wiki/wikis/(?P<wiki>[^/]+)(?P<rest>/.*)?)")


class Forge(NamedTuple):
    """A repository on the web."""

    family: str
    """`github`, `gitlab`, `gitea`, `azure`, or "" for a server whose name does not tell."""
    web: str
    """Its home page; for a wiki, its project's."""
    is_wiki: bool

    def address(self, path: str, ref: str) -> str:
        if self.is_wiki and self.family != "azure" and path.startswith("../"):  # Such as `../issues/7`.
            return urljoin(self._wiki_page("home"), quoted(path))
        if self.is_wiki and (is_page(path) or not posixpath.splitext(path)[1][1:].isalnum()):
            return self._wiki_page(path)
        if self.family == "azure":
            return f"{self.web}?path=/{quoted(path)}&version=GB{quote(ref, safe='')}"
        if self.is_wiki:
            route = {"gitlab": "-/wikis", "gitea": "wiki/raw"}.get(self.family, "wiki")
            return f"{self.web}/{route}/{quoted(path)}"
        # All three hosts redirect `tree` to a file, so it also works for an unknown host.
        route = {"github": "blob", "gitlab": "-/blob", "gitea": "src"}.get(self.family, "tree")
        return f"{self.web}/{route}/{quoted(ref)}/{quoted(path)}"

    def _wiki_page(self, path: str) -> str:
        name = bare(path) + (".-" if ".-." in path else "")
        if self.family == "azure":
            title = "/" + unquote(name.replace("-", " "))
            return f"{self.web.replace('/_git/', '/_wiki/wikis/')}?pagePath={quote(title, safe='')}"
        if self.family == "gitlab":
            return f"{self.web}/-/wikis/{quoted(name)}"
        # GitHub's wikis are flat, whatever folder holds a file. Gitea's file names are percent-encoded already.
        return f"{self.web}/wiki/{quote(posixpath.basename(name), safe='%', errors='replace')}"

    def file_for(self, title: str) -> str:
        """The file that the host's own editor would make for a new page."""
        if not self.is_wiki or is_page(title):
            return title
        if self.family == "azure":
            return re.sub(r'[-:<>*?"|#]', lambda found: f"%{ord(found[0]):02X}", title).replace(" ", "-") + ".md"
        if self.family in ("github", "gitlab"):
            return title.replace(" ", "-") + ".md"
        return quote(title, safe=" ") + ".-.md" if "-" in title else quote(title.replace(" ", "-"), safe="") + ".md"


def _parts(url: str) -> tuple[str, str, str, str] | None:
    """Scheme, host name, host with any web port, and path."""
    if "://" not in url:
        found = SCP.fullmatch(url)
        return found and ("ssh", found["host"].lower(), found["host"].lower(), "/" + found["path"])
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    name = parts.hostname or ""
    authority = parts.netloc.rpartition("@")[2].lower() if parts.scheme.startswith("http") else name
    return parts.scheme, name, authority.removesuffix(":443"), parts.path


def _family(name: str, path: str) -> str:
    if name.endswith(("dev.azure.com", ".visualstudio.com")) or "/_git/" in path:
        return "azure"
    return next((family for word, family in _FAMILIES.items() if word in name), "")


def host_of(url: str) -> Forge | None:
    """Derive the web address from an ssh or https clone URL, or return None if there is none."""
    parts = _parts(url)
    if not parts or parts[0] not in ("ssh", "http", "https"):
        return None
    scheme, name, authority, path = parts
    family = _family(name, path)
    path = path.rstrip("/").removesuffix(".git")
    steps = path.split("/")[1:]
    if family == "azure" and scheme == "ssh" and steps[:1] == ["v3"] and len(steps) == 4:
        authority, path = "dev.azure.com", f"/{steps[1]}/{steps[2]}/_git/{steps[3]}"
    elif family == "azure" and name.endswith(".visualstudio.com"):
        authority, path = "dev.azure.com", f"/{name.partition('.')[0]}{path.removeprefix('/DefaultCollection')}"
    elif len(steps) < 2 or "" in steps or path.startswith("/~"):
        return None
    elif scheme == "ssh" and ("." not in name or (not family and len(steps) > 2)):
        return None  # An alias from the user's ssh settings, or a plain path on some server.
    web = f"{'http' if scheme == 'http' else 'https'}://{_SSH_HOSTS.get(authority, authority)}{quoted(unquote(path))}"
    return Forge(family, web if family == "azure" else web.removesuffix(".wiki"), path.endswith(".wiki"))


def is_same(url: str, other: str) -> bool:
    def key(address: str) -> object:
        host = host_of(address)
        return (host.web.partition("://")[2].lower(), host.is_wiki) if host else public(address).rstrip("/")

    return key(url) == key(other)


def recognise(address: str, ref: str | None) -> Located | None:
    """Recognise a clone URL or a page's web address. `ref` tells where a branch name with slashes ends."""
    parts = _parts(address)
    if not parts:
        return None
    scheme, name, authority, path = parts
    if "://" not in address:
        return Located("git", address) if "@" in address.partition(":")[0] or _is_clone(name, path) else None
    if scheme in ("ssh", "git"):
        return Located("git", public(address))
    if scheme not in ("http", "https") or not name:
        return None
    origin, path = f"{scheme}://{authority}", path.rstrip("/")
    split = urlsplit(address)
    found = _azure_page(origin, path, split.query) or _web_page(origin, path, ref, bool(_family(name, path)))
    if found:
        anchor = unquote(split.fragment).removeprefix("user-content-") or parse_qs(split.query).get("anchor", [""])[0]
        is_heading = found.page and anchor and not re.fullmatch(r"L\d+(-L?\d+)?", anchor)
        return found._replace(section=anchor if is_heading else None)
    if path.endswith(".git"):
        return Located("git", origin + path)
    if (name in _PUBLIC_HOSTS and path.count("/") == 2) or (name == "gitlab.com" and path.count("/") > 2):
        return None if "/-/" in path else Located("git", f"{origin}{path}.git")
    return None


def _is_clone(name: str, path: str) -> bool:
    return path.endswith(".git") and ("." in name or path.count("/") > 1)


def _web_page(origin: str, path: str, ref: str | None, is_forge: bool) -> Located | None:
    if origin == "https://raw.githubusercontent.com":
        origin, path = "https://github.com", re.sub(r"^(/[^/]+/[^/]+)/", r"\1/raw/", path)
    if found := _FILE_PAGE.fullmatch(path):
        rest = re.sub(r"^refs/(heads|tags)/", "", unquote(found["rest"] or found["rest2"]))
        branch = ref if ref and f"{rest}/".startswith(f"{ref}/") else rest.partition("/")[0]
        file = rest[len(branch) + 1 :]
        if is_page(file) or (not posixpath.splitext(file)[1] and (is_forge or not found["github"])):
            url = f"{origin}/{found['repo'] or found['repo2']}.git"
            return Located("git", url, file if is_page(file) else None, ref=branch)
    elif found := _WIKI_PAGE.fullmatch(path):
        page = found["page"] or found["page2"] or ""
        page = unquote_plus(page[:-2]) if page.endswith(".-") else unquote(page)  # Gitea's mark for an exact title.
        if found["repo"] or is_forge or not page.startswith(("spaces/", "index.php", "doku.php")):
            return Located("git", f"{origin}/{found['repo'] or found['repo2']}.wiki.git", page or None)
    return None


def _azure_page(origin: str, path: str, query: str) -> Located | None:
    found = _AZURE_PAGE.fullmatch(path)
    if not found:
        return None
    values = {key: value[0] for key, value in parse_qs(query).items()}
    url = f"{origin}/{found['project']}/_git/{found['repo'] or found['wiki']}"
    # A wiki page's short address has a number, which the repository does not know, and the last part of its title.
    page = values.get("path") or values.get("pagePath") or unquote(re.sub(r"^/\d+", "", found["rest"] or ""))
    version = values.get("version") or values.get("wikiVersion") or ""
    return Located("git", url, page.strip("/") or None, ref=version[2:] or None)
