"""A Confluence on loopback: the pages and people that both APIs serve, and a colleague who edits them."""

import base64
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from html import escape
from itertools import count
from urllib.parse import parse_qs, urlencode, urlsplit
from xml.parsers import expat

from markdown_it import MarkdownIt

from support.servers import TOKEN_VARIABLE, Loopback, Response

SPACES = {"ENG": 901, "OPS": 902}


@dataclass
class Version:
    body: str
    when: datetime
    author: str
    message: str = ""


@dataclass
class Stored:
    id: str
    space: str
    title: str
    versions: list[Version] = field(default_factory=list)
    status: str = "current"
    owner: str | None = None
    live: bool = False
    blog: bool = False
    home: bool = False
    restricted: bool = False
    read_only: bool = False
    parent: "Stored | None" = None

    @property
    def body(self):
        return self.versions[-1].body

    @property
    def ancestors(self):
        return [self.parent.id, *self.parent.ancestors] if self.parent else []


class FakeConfluence:
    """A subclass has `kind`, `context`, `credential`, `checkers` (by path), `answer`, `page_url` and `mention`."""

    def __init__(self):
        self.pages = {}
        self.people = {"u-me": "Tester", "u-dana": "Dana Reyes", "u-kim": "Kim"}
        self.deactivated = set()
        self.revoked = self.public = self.profiles_hidden = False
        self.most_per_reply = 250
        self.behind = 0
        """How many versions a lagging replica lacks."""
        self.intercept = None
        """Sees each request first, and may answer it."""
        self.server = Loopback(self.handle)
        self.start, self.stop, self.requests = self.server.start, self.server.stop, self.server.requests
        self.env = {TOKEN_VARIABLE: self.credential}
        self._ids = count(98301)
        self._now = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)

    @property
    def url(self):
        return self.server.url + self.context

    @contextmanager
    def running(self):
        with self.server:
            yield self
        for checker in self.checkers.values():
            checker.verify()

    def page(self, title, space="ENG"):
        found = [page for page in self.pages.values() if (page.title, page.space) == (title, space)]
        return found[-1] if found else None

    def store(self, title, body, space="ENG", **fields):
        """Create or edit a page from storage format, and return its name."""
        page = self.page(title, space)
        if page is None or page.status != "current":
            page = Stored(str(next(self._ids)), space, title)
            self.pages[page.id] = page
        vars(page).update(fields)
        self.add_version(page, body, "u-kim")
        return f"{space}/{title}"

    def add_version(self, page, body, author, message=""):
        self._now += timedelta(milliseconds=1500)
        page.versions.append(Version(body, self._now, author, message))

    def write(self, title, markdown):
        return self.store(title, MarkdownIt("commonmark").enable("table").render(markdown))

    def raw(self, title):
        return self.page(title).body

    def delete(self, title):
        self.page(title).status = "trashed"

    def purge(self, title):
        del self.pages[self.page(title).id]

    def rename(self, title, new_title):
        page = self.page(title)
        page.title = new_title
        self.add_version(page, page.body, "u-kim")

    def comment_on(self, title, word):
        """An inline comment changes the body and makes no version."""
        marked = f'<ac:inline-comment-marker ac:ref="c-1">{word}</ac:inline-comment-marker>'
        self.page(title).versions[-1].body = self.raw(title).replace(word, marked, 1)

    def handle(self, request):
        if self.intercept and (response := self.intercept(request)):
            return response
        return self.serve(request, self.signed_in(request))

    def serve(self, request, signed_in):
        path = request.path.removeprefix(self.context)
        query = parse_qs(urlsplit(request.target).query)
        response = self.answer(request, path, query, signed_in)
        for prefix, checker in self.checkers.items():
            if request.path.startswith(prefix):
                body = request.json if request.body else None
                checker.exchange(request.method, request.target, body, response.status, response.body)
        return response

    def signed_in(self, request, credential=None):
        """Anyone else is served as a guest, not refused."""
        credential = credential or self.credential
        basic = f"Basic {base64.b64encode(credential.encode()).decode()}"
        return not self.revoked and request.headers["authorization"] == (
            basic if ":" in credential else f"Bearer {credential}"
        )

    def visible(self, signed_in):
        return {page.id: page for page in self.pages.values() if (signed_in or self.public) and not page.restricted}

    def served_version(self, page):
        return max(1, len(page.versions) - self.behind)

    def paged(self, request, query, entries, key):
        """`key` is the parameter that holds the position."""
        start, size = int(query.get(key, [0])[0]), min(int(query.get("limit", [25])[0]), self.most_per_reply)
        links = {"base": self.url}
        if start + size < len(entries):
            path = request.path if key == "cursor" else request.path.removeprefix(self.context)
            links["next"] = f"{path}?{urlencode({**query, key: start + size}, doseq=True)}"
        return {"results": entries[start : start + size], "_links": links}

    def found_by_search(self, query, signed_in):
        """The index is always one version behind."""
        pages = [page for page in self.visible(signed_in).values() if page.status == "current"]
        if root := re.fullmatch(r"type = page AND ancestor = (\d+)", query["cql"][0]):
            return [(page, max(1, len(page.versions) - 1)) for page in pages if root[1] in page.ancestors]
        phrase = re.fullmatch(r'type = page AND \(title ~ "([^"\\]+)" OR text ~ "\1"\)', query["cql"][0])[1].lower()
        return [(page, max(1, len(page.versions) - 1)) for page in pages if phrase in (page.title + page.body).lower()]

    def put(self, page, title, body, version):
        """A status that refuses the write, or None."""
        if page is None or page.read_only:
            return 404
        if version["number"] != len(page.versions) + 1:
            return 409
        if not well_formed(body):
            return 400
        if page.status == "trashed":  # This restores the page and ignores the body.
            page.status = "current"
            return None
        page.title = title
        self.add_version(page, rewritten(body), "u-me", version.get("message", ""))
        return None

    def post(self, space, title, body):
        taken = self.page(title, space)
        if (taken and taken.status == "current") or not well_formed(body):
            return None
        self.store(title, rewritten(body), space)
        return self.page(title, space)


def well_formed(body):
    try:
        expat.ParserCreate().Parse(f"<page>{re.sub(r'&[A-Za-z0-9]+;', '', body)}</page>", True)
    except expat.ExpatError:
        return False
    return True


def rewritten(body):
    """Saving adds ids to macros and spells some letters as entities."""
    pieces = re.split(r"(?s)(<!\[CDATA\[.*?\]\]>)", body)
    for number in range(0, len(pieces), 2):
        piece = re.sub(r"<ac:structured-macro (?![^>]*macro-id)", rf'\g<0>ac:macro-id="m-{number}" ', pieces[number])
        pieces[number] = piece.replace("é", "&eacute;")
    return "".join(pieces)


def failure(status):
    return Response(status, {"statusCode": status, "message": "No."})


def macro(name, body=None, *, code=None, **parameters):
    """Storage format for a macro. The parameter `_` is the one without a name."""
    inner = "".join(f'<ac:parameter ac:name="{k.strip("_")}">{v}</ac:parameter>' for k, v in parameters.items())
    if body is not None:
        inner += f"<ac:rich-text-body>{body}</ac:rich-text-body>"
    if code is not None:
        inner += f"<ac:plain-text-body><![CDATA[{code}]]></ac:plain-text-body>"
    return f'<ac:structured-macro ac:name="{name}">{inner}</ac:structured-macro>'


def page_link(title, space=None):
    key = f' ri:space-key="{space}"' if space else ""
    return f'<ac:link><ri:page{key} ri:content-title="{escape(title)}" /></ac:link>'


def include(title, space=None):
    return macro("include", _=page_link(title, space))


def synced(resource, body=None):
    """A synced block's copy or, with a body, its original."""
    kind, content = ("bodied-sync-block", f"<ac:adf-content>{body}</ac:adf-content>") if body else ("sync-block", "")
    attribute = f'<ac:adf-attribute key="resource-id">{resource}</ac:adf-attribute>'
    return f'<ac:adf-extension><ac:adf-node type="{kind}">{attribute}{content}</ac:adf-node></ac:adf-extension>'


def task(body, status="incomplete"):
    state = f"<ac:task-id>7</ac:task-id><ac:task-status>{status}</ac:task-status>"
    return f"<ac:task>{state}<ac:task-body>{body}</ac:task-body></ac:task>"
