"""The remote, branch and page that a pasted address names. No network."""

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import parse_qs, unquote, unquote_plus, urlsplit

from ....config.refs import COMMIT_ID
from ..base import Located
from ..tree.names import is_page
from .hosts import family_of, url_parts
from .remote import public

DEFAULT = "HEAD"
"""The `ref` for an address that means the default branch. A permalink does, or its page would never change again."""
CODE_WIKI = "a wiki published from code, and its address does not say from which repository and folder"

_PUBLIC_HOSTS = ("github.com", "gitlab.com", "gitea.com", "codeberg.org", "bitbucket.org")
_WIKI_PAGE = re.compile(
    r"(?:/groups)?/(?P<repo>.+?)/-/wikis(?:/(?P<page>.*))?|/(?P<repo2>[^/]+/[^/]+)/wiki(?:/(?P<page2>.*))?"
)
_FILE_PAGE = re.compile(
    r"/(?P<repo>.+?)/-/(?:blob|raw|tree|edit|blame|commits)/(?P<rest>.+)"
    r"|/(?P<repo2>[^/]+/[^/]+)/(?:(?:src|raw|blame|commits)/(?:branch|tag|(?P<commit>commit))"
    r"|(?P<github>blob|tree|raw)|(?P<forge>src|_?edit|blame|commits))/(?P<rest2>.+)"
)
_WIKI_TOOLS = {
    "gitlab": re.compile(r"/(?:edit|history|diff|raw)$|^(?:pages|new|git_access|templates)$"),
    "bitbucket": re.compile(r"^(?:edit|history|browse|create)(?:/|$)"),
    "": re.compile(r"(?:^|/)_(?:edit|history|new|pages|revision|compare)(?:/.*)?$|/[0-9a-f]{40}$"),
}
"""What a wiki's editor, history and lists add to a page's name."""
_AZURE_PAGE = re.compile(r"/(?P<project>.+?)/_(?:git/(?P<repo>[^/]+)|wiki/wikis/(?P<wiki>[^/]+)(?P<rest>/.*)?)")
_AZURE_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BITBUCKET_SERVER = re.compile(
    r"(?P<base>.*?)/(?:projects/(?P<project>[^/]+)|users/(?P<user>[^/]+))/repos/(?P<repo>[^/]+)"
    r"/(?:browse|raw)(?:/(?P<file>.+))?"
)
_SHORT_ID = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,39}")
_LINES = re.compile(r"L\d+(?:C\d+)?(?:-L?\d+(?:C\d+)?)?|lines-[\d:,]+")


def recognise(address: str, ref: str | None) -> Located | None:
    """Recognise a clone URL or a page's web address. `ref` tells where a branch name with slashes ends."""
    parts = url_parts(address)
    if not parts:
        return None
    scheme, name, authority, path = parts
    if "://" not in address:
        return Located("git", address) if "@" in address.partition(":")[0] or _is_clone(name, path) else None
    if scheme in ("ssh", "git"):
        return Located("git", public(address))
    if scheme not in ("http", "https") or not name:
        return None
    if name.removeprefix("www.") in _PUBLIC_HOSTS:
        name, authority = name.removeprefix("www."), authority.removeprefix("www.")
    origin, path = f"{scheme}://{authority}", path.rstrip("/")
    split = urlsplit(address)
    query = {key: values[0] for key, values in parse_qs(split.query).items()}
    found = (
        _azure_page(origin, path, query, ref)
        or _bitbucket_server_page(origin, path, query, ref)
        or _web_page(origin, path, query, ref, family_of(name, path))
    )
    if found:
        anchor = re.sub(r"^(?:user-content|markdown-header)-", "", unquote(split.fragment)) or query.get("anchor")
        return found._replace(section=anchor if found.page and anchor and not _LINES.fullmatch(anchor) else None)
    if path.endswith(".git"):
        return Located("git", origin + path)
    if (name in _PUBLIC_HOSTS and path.count("/") == 2) or (name == "gitlab.com" and path.count("/") > 2):
        return None if "/-/" in path else Located("git", f"{origin}{path}.git")
    return None


def _is_clone(name: str, path: str) -> bool:
    """Return whether HOST:PATH is a remote, perhaps by an ssh alias, and not SOURCE:PAGE or HOST:PORT/PATH."""
    if path.endswith(".git"):
        return "." in name or path.count("/") > 1
    return bool(re.fullmatch(r"/(?!\d+/)[\w.~-]+(?:/[\w.-]+)+", path)) and not is_page(path)


def _followed(named: str | None, ref: str | None, *, is_commit: bool = False) -> str | None:
    """Return the branch or tag that an address names, or `DEFAULT` for a commit other than the source's own `ref`."""
    named = named and re.sub(r"^refs/(heads|tags)/", "", named)
    is_permalink = named and named != ref and (is_commit or COMMIT_ID.fullmatch(named) or _SHORT_ID.fullmatch(named))
    return DEFAULT if is_permalink else named


def _web_page(origin: str, path: str, query: Mapping[str, str], ref: str | None, family: str) -> Located | None:
    if origin == "https://raw.githubusercontent.com":
        if found := re.fullmatch(r"/wiki/([^/]+/[^/]+)/(.+)", path):
            return Located("git", f"https://github.com/{found[1]}.wiki.git", unquote(found[2]))
        origin, path = "https://github.com", re.sub(r"^(/[^/]+/[^/]+)/", r"\1/raw/", path)
    if found := _FILE_PAGE.fullmatch(path):
        rest = re.sub(r"^refs/(heads|tags)/", "", unquote(found["rest"] or found["rest2"]))
        branch = ref if ref and f"{rest}/".startswith(f"{ref}/") else rest.partition("/")[0]
        file = rest[len(branch) + 1 :]
        if found["forge"] and not family:
            return None  # Any site may have a folder of such a name.
        if is_page(file) or (not posixpath.splitext(file)[1] and (family or not found["github"])):
            url = f"{origin}/{found['repo'] or found['repo2']}.git"
            named = _followed(branch, ref, is_commit=bool(found["commit"]))
            if named == DEFAULT and family == "bitbucket":  # It spells a branch with a slash as a commit, with `at`.
                named = _followed(query.get("at", DEFAULT), ref)
            return Located("git", url, file if is_page(file) else None, ref=named)
    elif found := _WIKI_PAGE.fullmatch(path):
        repo, page = found["repo"] or found["repo2"].removesuffix(".git"), found["page"] or found["page2"] or ""
        page = _WIKI_TOOLS.get("gitlab" if found["repo"] else family, _WIKI_TOOLS[""]).sub("", page)
        page = unquote_plus(page[:-2]) if page.endswith(".-") else unquote(page)  # Gitea's mark for an exact title.
        if found["repo"] or family or not page.startswith(("spaces/", "index.php", "doku.php")):
            url = f"{origin}/{repo}.git/wiki" if family == "bitbucket" else f"{origin}/{repo}.wiki.git"
            return Located("git", url, page or None)
    return None


def _bitbucket_server_page(origin: str, path: str, query: Mapping[str, str], ref: str | None) -> Located | None:
    found = _BITBUCKET_SERVER.fullmatch(path)
    if not found:
        return None
    owner, file = found["project"].lower() if found["project"] else f"~{found['user']}", unquote(found["file"] or "")
    url = f"{origin}{found['base']}/scm/{owner}/{found['repo']}.git"
    return Located("git", url, file if is_page(file) else None, ref=_followed(query.get("at"), ref))


def _azure_page(origin: str, path: str, query: Mapping[str, str], ref: str | None) -> Located | None:
    found = _AZURE_PAGE.fullmatch(path)
    if not found:
        return None
    url = f"{origin}/{found['project']}/_git/{found['repo'] or found['wiki']}"
    # A wiki page's short address has a number, which the repository does not know, and the last part of its title.
    page = query.get("path") or query.get("pagePath") or unquote(re.sub(r"^/\d+", "", found["rest"] or ""))
    version = query.get("version") or query.get("wikiVersion") or ""
    named = _followed(version[2:] or None, ref, is_commit=version.startswith("GC"))
    is_code_wiki = found["wiki"] and not (found["wiki"].endswith(".wiki") or _AZURE_ID.fullmatch(found["wiki"]))
    return Located("git", url, page.strip("/") or None, ref=named, instead=CODE_WIKI if is_code_wiki else None)
