"""A fake Confluence Cloud, held to Atlassian's OpenAPI files. `gateway` plays the host that scoped tokens need."""

import re
from contextlib import contextmanager
from urllib.parse import quote_plus

from fakes.confluence import SPACES, FakeConfluence, failure
from support.servers import Loopback, Response
from support.specs import Checker

CLOUD_ID = "11111111-2222-3333-4444-555555555555"
SCOPED = "tester@example.org:scoped-token-1234"


def mend(spec):
    """A page's body must be "one of" two shapes, of which the second accepts anything. Hold it to the first."""
    for name in ("PageCreateRequest", "PageUpdateRequest", "BlogPostUpdateRequest"):
        fields = spec["components"]["requestBodies"][name]["content"]["application/json"]["schema"]["properties"]
        fields["body"] = fields["body"]["oneOf"][0]


class Cloud(FakeConfluence):
    kind, context, credential = "confluence", "/wiki", "tester@example.org:classic-token-1234"

    def __init__(self):
        super().__init__()
        self.checkers = {
            "/wiki/api/v2/": Checker(
                "confluence-cloud-v2.openapi.json", prefix="/wiki/api/v2", unlisted=(409,), patch=mend
            ),
            "/wiki/rest/api/": Checker("confluence-cloud-v1.openapi.json"),
        }
        self.gateway = Loopback(self.through_gateway)
        self.out_of_scope = None
        """A path that the scoped token may not use."""

    def page_url(self, title):
        return f"{self.url}/spaces/ENG/pages/{self.page(title).id}/{quote_plus(title)}"

    def mention(self, account):
        return f'<ac:link><ri:user ri:account-id="{account}" /></ac:link>'

    def through_gateway(self, request):
        prefix = f"/ex/confluence/{CLOUD_ID}"
        assert request.path.startswith(prefix + "/wiki/"), request.path
        if not self.signed_in(request, SCOPED):
            return Response(401, {"code": 401, "message": "Unauthorized"})
        if self.out_of_scope and self.out_of_scope in request.path:
            return Response(401, {"code": 401, "message": "Unauthorized; scope does not match"})
        inner = request._replace(path=request.path.removeprefix(prefix), target=request.target.removeprefix(prefix))
        return self.serve(inner, True)

    def answer(self, request, path, query, signed_in):
        pages = {key: page for key, page in self.visible(signed_in).items() if page.blog == ("/blogposts" in path)}
        one = re.fullmatch(r"/api/v2/(?:pages|blogposts)/(\d+)", path)
        match request.method, path:
            case "GET", "/_edge/tenant_info":
                return Response(200, {"cloudId": CLOUD_ID})
            case "GET", "/rest/api/user/current":
                return Response(200, {"type": "known", "displayName": "Tester"} if signed_in else {"type": "anonymous"})
            case "GET", "/rest/api/content/search":
                hits = [self.hit(page, number) for page, number in self.found_by_search(query, signed_in)]
                return Response(200, {"results": hits, "size": len(hits), "_links": {}})
            case "GET", "/api/v2/spaces":
                keys = [key for key in query["keys"][0].split(",") if key in SPACES and (signed_in or self.public)]
                homes = {page.space: {"homepageId": page.id} for page in pages.values() if page.home}
                return Response(200, {"results": [{"id": str(SPACES[k]), "key": k, **homes.get(k, {})} for k in keys]})
            case "GET", "/api/v2/pages" | "/api/v2/blogposts":
                return Response(200, self.paged(request, query, self.listed(pages, query), "cursor"))
            case "POST", "/api/v2/users-bulk":
                if self.profiles_hidden or not signed_in:
                    return failure(404)
                return Response(
                    200, {"results": [self.user(a) for a in request.json["accountIds"] if a in self.people]}
                )
            case "POST", "/api/v2/pages" if signed_in:
                space = next(key for key, number in SPACES.items() if str(number) == request.json["spaceId"])
                page = self.post(space, request.json["title"], request.json["body"]["value"])
                return Response(200, self.entry(page, 1, {})) if page else failure(400)
            case "GET", _ if one and one[1] in pages:
                number = int(query.get("version", [len(pages[one[1]].versions)])[0])
                if number <= len(pages[one[1]].versions):
                    return Response(200, self.entry(pages[one[1]], number, query))
            case "PUT", _ if one and signed_in:
                sent, page = request.json, pages.get(one[1])
                refusal = self.put(page, sent["title"], sent["body"]["value"], sent["version"])
                return failure(refusal) if refusal else Response(200, self.entry(page, len(page.versions), {}))
        return failure(404)

    def listed(self, pages, query):
        def allows(name, value, default=None):
            given = ",".join(query[name]) if name in query else default
            return given is None or str(value) in given.split(",")

        in_order = list(pages.values())
        if query.get("sort") == ["-modified-date"]:
            in_order.sort(key=lambda page: page.versions[-1].when, reverse=True)
        return [
            self.entry(page, self.served_version(page), query)
            for page in in_order
            if allows("id", page.id) and allows("space-id", SPACES[page.space])
            if allows("status", page.status, "current,archived") and query.get("title", [page.title]) == [page.title]
        ]

    def entry(self, page, number, query):
        version = page.versions[number - 1]
        when = version.when.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return {
            "id": page.id,
            "status": page.status,
            "title": page.title,
            "spaceId": str(SPACES[page.space]),
            **({} if page.blog else {"ownerId": page.owner}),
            **({"subtype": "live"} if page.live else {}),
            "version": {"number": number, "createdAt": when, "authorId": version.author, "message": version.message},
            "body": {"storage": {"representation": "storage", "value": version.body}} if "body-format" in query else {},
            "_links": {"webui": f"/spaces/{page.space}/pages/{page.id}/{quote_plus(page.title)}"},
        }

    def user(self, account):
        off = account in self.deactivated
        name = self.people[account] + " (Deactivated)" * off
        return {"accountId": account, "displayName": name, "accountStatus": "inactive" if off else "active"}

    def hit(self, page, number):
        space = {"key": page.space, "name": page.space, "type": "global", "status": "current"}
        return {
            "id": page.id,
            "type": "page",
            "status": page.status,
            "title": page.title,
            "space": {**space, "_expandable": {}, "_links": {}},
            "version": {"number": number, "when": page.versions[number - 1].when.isoformat(), "minorEdit": False},
        }


@contextmanager
def started(folder):
    with Cloud().running() as wiki:
        yield wiki
