"""A fake BookStack under a sub-path. It has no specification, so replies are held to the vendor's examples."""

import json
import re
from contextlib import contextmanager
from operator import eq, ge, le

from markdown_it import MarkdownIt

from fakes.hosted import Hosted, html
from support.servers import Response
from support.specs import FOLDER

EXAMPLES = FOLDER / "bookstack" / "responses"
DANA = {"id": 3, "name": "Dana", "slug": "dana"}
COMMON = ("id", "book_id", "chapter_id", "name", "slug", "draft", "template", "created_at", "updated_at")
PEOPLE = ("created_by", "updated_by", "owned_by")


def error(status, message):
    return Response(status, {"error": {"code": status, "message": message}})


def differences(ours, theirs, where):
    """Where our reply has other keys or types than the example."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        yield from (f"{where}.{key}" for key in ours.keys() ^ theirs.keys())
        for key in ours.keys() & theirs.keys():
            yield from differences(ours[key], theirs[key], f"{where}.{key}")
    elif isinstance(ours, list) and isinstance(theirs, list):
        for item in ours:
            yield from min((list(differences(item, model, where)) for model in theirs), key=len, default=())
    elif ours is not None and type(ours) is not type(theirs):
        yield where


class BookStack(Hosted):
    kind, token = "bookstack", "tokenid:tokensecretabcd"
    url = property(lambda self: self.server.url + "/docs")

    def __init__(self):
        super().__init__()
        self.pages, self.next_id, self.expired, self.most = {}, 1, False, 500
        self.violations, self.checked = [], set()

    def find(self, title):
        return next((page for page in self.pages.values() if page["name"] == title), None)

    def write(self, title, markdown, *, book="handbook"):
        self.write_html(title, MarkdownIt().render(markdown), book=book)
        return title

    def write_html(self, title, source, *, book="handbook"):
        page = next((page for page in self.pages.values() if (page["name"], page["book_slug"]) == (title, book)), None)
        if not page:
            page = self.pages[self.next_id] = {"id": self.next_id, "book_id": 1, "book_slug": book, "chapter_id": 0}
            page |= {"draft": False, "template": False, "priority": 0, "editor": "wysiwyg", "revision_count": 0}
            page |= dict.fromkeys(PEOPLE, DANA) | {"tags": [], "markdown": "", "created_at": self._time()}
            self.next_id += 1
        self._save(page, title, raw_html=source)
        return page

    def _time(self):
        return self.now.strftime("%Y-%m-%dT%H:%M:%S.000000Z")

    def _save(self, page, title, **changes):
        page.update(changes, name=title, slug=title.lower().replace(" ", "-"), updated_at=self._time())
        page["revision_count"] += 1

    def raw(self, title):
        return self.find(title)["raw_html"]

    def page_url(self, title):
        return f"{self.url}/books/{self.find(title)['book_slug']}/page/{self.find(title)['slug']}"

    def delete(self, title):
        del self.pages[self.find(title)["id"]]

    def rename(self, title, new_title):
        self._save(self.find(title), new_title)

    def limited(self):
        return error(429, "Too Many Attempts.").body

    def check(self, request, response):
        route = re.sub(r"\d+$", "ID", request.path.removeprefix("/docs/api/"))
        name = {"pages": "pages-list", "pages/ID": "pages-read", "search": "search-all"}.get(route)
        if name and response.status == 200 and EXAMPLES.exists():
            self.checked.add(name)
            self.violations += differences(response.body, json.loads((EXAMPLES / f"{name}.json").read_bytes()), name)

    def answer(self, request):
        route = request.path.removeprefix("/docs/api/")
        if route == request.path:
            return html(f'<meta name="base-url" content="{self.url}"><script src="{self.url}/dist/app.js"></script>')
        if request.headers.get("authorization") != f"Token {self.token}":
            return error(401, "The secret provided for the given used API token is incorrect")
        if self.expired:
            return error(403, "The authorization token used has expired")
        if route == "pages":
            return self._list(request.query)
        if route == "search":
            words = request.query["query"].replace("{type:page}", "").strip().casefold()
            found = [self._hit(page) for page in self.pages.values() if words in page["name"].casefold()]
            return Response(200, {"data": found, "total": len(found)})
        page = self.pages.get(int(route.removeprefix("pages/")))
        if not page:
            return error(404, "Page not found")
        return Response(200, {key: page[key] for key in page if key != "book_slug"} | {"html": self._expanded(page)})

    def _expanded(self, page):
        def included(found):
            return self._expanded(self.pages[int(found[1])]) if int(found[1]) in self.pages else ""

        return re.sub(r"<p>\{\{@(\d+)\}\}</p>", included, page["raw_html"])

    def _hit(self, page):
        more = {"type": "page", "url": self.page_url(page["name"]), "tags": page["tags"]}
        return {key: page[key] for key in COMMON} | more | {"preview_html": {"name": page["name"], "content": ""}}

    def _list(self, query):
        keys = (*COMMON, "priority", "revision_count", "editor", "book_slug")
        rows = [
            {key: page[key] for key in keys} | {key: page[key] and page[key]["id"] for key in PEOPLE}
            for page in self.pages.values()
        ]
        for name, value in query.items():
            if found := re.fullmatch(r"filter\[(id|name|slug)(?::(gte|lte))?\]", name):  # Others are ignored.
                compare, fold = {"gte": ge, "lte": le, None: eq}[found[2]], int if found[1] == "id" else str.casefold
                rows = [row for row in rows if compare(fold(row[found[1]]), fold(value))]
        order = query.get("sort", "+id")
        rows.sort(key=lambda row: row[order[1:]], reverse=order[0] == "-")
        offset, size = int(query.get("offset", 0)), min(self.most, int(query.get("count", 100)))
        return Response(200, {"data": rows[offset : offset + size], "total": len(rows)})


@contextmanager
def started(folder):
    wiki = BookStack()
    with wiki.server:
        yield wiki
    assert not wiki.violations
