"""How GitHub, GitLab, Gitea, Bitbucket and Azure DevOps spell clone URLs, links and wiki files. No network."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from ..tree.names import bare, is_page
from ..tree.source import quoted
from .remote import SCP, public

_FAMILIES = {"github": "github", "gitlab": "gitlab", "gitea": "gitea", "forgejo": "gitea", "codeberg": "gitea"}
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


class Forge(NamedTuple):
    """A repository on the web."""

    family: str
    """`github`, `gitlab`, `gitea`, `bitbucket`, `azure`, or "" for a server whose name does not tell."""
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
        route = {"github": "blob", "gitlab": "-/blob", "gitea": "src", "bitbucket": "src"}.get(self.family, "tree")
        return f"{self.web}/{route}/{quoted(ref)}/{quoted(path)}"

    def _wiki_page(self, path: str) -> str:
        name = bare(path) + (".-" if ".-." in path else "")
        if self.family == "azure":
            title = "/" + unquote(name.replace("-", " "))
            return f"{self.web.replace('/_git/', '/_wiki/wikis/')}?pagePath={quote(title, safe='')}"
        if self.family in ("gitlab", "bitbucket"):
            return f"{self.web}/{'-/wikis' if self.family == 'gitlab' else 'wiki'}/{quoted(name)}"
        # GitHub's wikis are flat, whatever folder holds a file. Gitea's file names are percent-encoded already.
        return f"{self.web}/wiki/{quote(posixpath.basename(name), safe='%', errors='replace')}"

    def file_for(self, title: str) -> str:
        """The file that the host's own editor would make for a new page."""
        if not self.is_wiki or is_page(title):
            return title
        if self.family == "azure":
            return re.sub(r'[-:<>*?"|#]', lambda found: f"%{ord(found[0]):02X}", title).replace(" ", "-") + ".md"
        if self.family == "bitbucket":
            return f"{title}.md"
        if self.family in ("github", "gitlab"):
            return title.replace(" ", "-") + ".md"
        return quote(title, safe=" ") + ".-.md" if "-" in title else quote(title.replace(" ", "-"), safe="") + ".md"


def url_parts(url: str) -> tuple[str, str, str, str] | None:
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


def family_of(name: str, path: str) -> str:
    if name.endswith(("dev.azure.com", ".visualstudio.com")) or "/_git/" in path:
        return "azure"
    if name == "bitbucket.org":
        return "bitbucket"
    return next((family for word, family in _FAMILIES.items() if word in name), "")


def host_of(url: str) -> Forge | None:
    """Derive the web address from an ssh or https clone URL, or return None if there is none."""
    parts = url_parts(url)
    if not parts or parts[0] not in ("ssh", "http", "https"):
        return None
    scheme, name, authority, path = parts
    family = family_of(name, path)
    if family == "bitbucket":
        path = re.sub(r"^(/[^/]+/[^/]+?)(?:\.git)?/wiki/?$", r"\1.wiki", path)
    path = path.rstrip("/").removesuffix(".git")
    if family == "gitlab" and re.fullmatch(r"/[^/]+\.wiki", path):  # A subgroup's looks like a project's.
        path = f"/groups{path}"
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
