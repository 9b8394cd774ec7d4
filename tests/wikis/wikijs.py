"""A fake Wiki.js 2. Where the vendor's schema is at hand, each query runs against it too and must give the same."""

from contextlib import contextmanager
from functools import cache

from graphql import build_schema, graphql_sync, parse
from graphql.utilities import value_from_ast_untyped

from fakes.hosted import Hosted, html
from support.servers import Response
from support.specs import FOLDER

SCHEMAS = FOLDER / "wikijs"
SHELL = '<script>var siteConfig = {}</script><script src="/_assets/js/app.js"></script>'


@cache
def schema():
    limit = "directive @rateLimit(limit: Int, duration: Int) on OBJECT | FIELD_DEFINITION"
    return build_schema("\n".join([limit, *(path.read_text(encoding="utf-8") for path in SCHEMAS.glob("*.graphql"))]))


class Refused(Exception):
    pass


def selected(value, node, variables, errors):
    """Runs a query without a schema."""
    if value is None or not node.selection_set:
        return value
    if isinstance(value, list):
        return [selected(item, node, variables, errors) for item in value]
    result = {}
    for field in node.selection_set.selections:
        arguments = {each.name.value: value_from_ast_untyped(each.value, variables) for each in field.arguments or ()}
        found = value[field.name.value]
        try:
            found = found(None, **arguments) if callable(found) else found
        except Refused as error:
            errors.append({"message": str(error)})
            found = None
        result[field.name.value] = selected(found, field, variables, errors)
    return result


class WikiJs(Hosted):
    kind, token = "wikijs", "header.payload.signatureabcd"

    def __init__(self):
        super().__init__()
        self.pages, self.versions, self.users = [], [], []
        self.rights = {"read:pages", "read:source", "read:history"}
        self.guest_rights, self.public_paths = {"read:pages"}, ()
        self.revoked, self.api_enabled = False, True
        self.violations, self.checked, self._last_id = [], set(), 0

    def find(self, title):
        return next((page for page in self.pages if page["title"] == title), None)

    def write(self, title, markdown, *, locale="en", kind="markdown"):
        page = next((page for page in self.pages if (page["title"], page["locale"]) == (title, locale)), None)
        if not page:
            self._last_id += 1
            self.pages.append(page := {"id": self._last_id, "locale": locale, "isPublished": True})
        self._save(page, title, content=markdown, contentType=kind)
        return page["path"]

    def _save(self, page, title, **changes):
        if "updatedAt" in page:
            self.versions.append(page | {"versionId": len(self.versions) + 1, "versionDate": page["updatedAt"]})
        self.wait(milliseconds=1)
        path = "team/" + title.lower().replace(" ", "-")
        page.update(changes, title=title, path=path, updatedAt=self.now.isoformat()[:23] + "Z")

    def raw(self, title):
        return self.find(title)["content"]

    def page_url(self, title):
        return f"{self.url}/{self.find(title)['locale']}/{self.find(title)['path']}"

    def delete(self, title):
        self.pages.remove(self.find(title))

    def rename(self, title, new_title):
        self._save(self.find(title), new_title)

    def limited(self):
        return "Too Many Requests"  # From a proxy: Wiki.js itself does not limit page calls.

    def check(self, request, response):
        if request.path == "/graphql" and response.status == 200 and SCHEMAS.exists():
            query, variables = request.json["query"], request.json["variables"]
            real = graphql_sync(schema(), query, self._root(request), variable_values=variables)
            self.checked.add(query)
            errors = [{"message": error.message} for error in real.errors or ()]
            if (real.data, errors) != (response.body["data"], response.body.get("errors", [])):
                self.violations.append((query, errors))

    def _signed_in(self, request):
        return request.headers.get("authorization") == f"Bearer {self.token}"  # Anything else is served as a guest.

    def answer(self, request):
        if self._signed_in(request) and (self.revoked or not self.api_enabled):
            problem = "API Key is invalid or was revoked." if self.revoked else "API is disabled. You must enable it."
            return Response(500, {"data": {}, "errors": [{"message": problem}]})
        if request.path == "/graphql":
            errors, query = [], parse(request.json["query"]).definitions[0]
            data = selected(self._root(request), query, request.json["variables"], errors)
            return Response(200, {"data": data} | ({"errors": errors} if errors else {}))
        return self._download(request) if request.path.startswith("/d/") else html(SHELL)

    def _download(self, request):
        locale, _, path = request.path.removeprefix("/d/").partition("/")
        allowed = "read:source" in self.rights if self._signed_in(request) else path in self.public_paths
        if not allowed:
            return html(SHELL, 403)
        page = next((page for page in self.pages if (page["locale"], page["path"]) == (locale, path)), None)
        if not page:
            return Response(404)
        fields = f"title: {page['title']}\ndescription: \npublished: true\ndate: {page['updatedAt']}\ntags: \neditor: x"
        header = {"markdown": f"---\n{fields}\n---\n\n", "html": f"<!--\n{fields}\n-->\n\n"}.get(
            page["contentType"], ""
        )
        return Response(200, header + page["content"], {"content-disposition": 'attachment; filename="page.md"'})

    def _root(self, request):
        signed_in = self._signed_in(request)
        rights = self.rights if signed_in else self.guest_rights
        pages = [page for page in self.pages if signed_in or page["path"] in self.public_paths]
        pages = [page for page in pages if not page.get("granted_by_tag")]  # The list applies rules without the tags.

        def needs(right, resolve):
            def resolver(_, **arguments):
                if right not in rights:
                    raise Refused("Forbidden")
                return resolve(**arguments)

            return resolver

        def profile(_):
            if not signed_in:
                raise Refused("You must be authenticated to access this resource.")
            return {"name": "Administrator"}

        def search(query):
            return {"results": [page for page in pages if query.casefold() in page["title"].casefold()]}

        def history(id, offsetSize):
            return {"trail": [old for old in reversed(self.versions) if old["id"] == id][:offsetSize]}

        return {
            "pages": {
                "list": needs("read:pages", lambda: pages),
                "search": needs("read:pages", search),
                "history": needs("read:history", history),
                "version": needs("read:history", lambda pageId, versionId: self.versions[versionId - 1]),
            },
            "users": {"profile": profile, "list": needs("manage:users", lambda: self.users)},
        }


@contextmanager
def started(folder):
    wiki = WikiJs()
    with wiki.server:
        yield wiki
    assert not wiki.violations
