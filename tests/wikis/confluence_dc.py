"""A fake Confluence Data Center under a context path, held to Atlassian's OpenAPI file."""

import re
from contextlib import contextmanager
from datetime import timedelta, timezone
from urllib.parse import quote_plus

from fakes.confluence import SPACES, FakeConfluence, failure
from support.servers import Response
from support.specs import Checker

SERVER_ZONE = timezone(timedelta(hours=2))


class DataCenter(FakeConfluence):
    kind, context, credential = "confluence-dc", "/confluence", "personal-access-token-1234"

    def __init__(self):
        super().__init__()
        checker = Checker("confluence-dc-10.0.3.openapi.json", prefix=self.context, unlisted=(409,))
        self.checkers = {"/confluence/rest/api/": checker}
        self.ignores_ids = False

    def page_url(self, title):
        return f"{self.url}/display/ENG/{quote_plus(title)}"

    def mention(self, account):
        return f'<ac:link><ri:user ri:userkey="{account}" /></ac:link>'

    def answer(self, request, path, query, signed_in):
        pages = self.visible(signed_in)
        one = re.fullmatch(r"/rest/api/content/(\d+)", path)
        statuses = {"current", "trashed"} if query.get("status") == ["any"] else {"current"}
        match request.method, path:
            case "GET", _ if not path.startswith("/rest/"):
                return Response(
                    200, "<html>Log in</html>", {"content-type": "text/html", "x-confluence-request-time": "1"}
                )
            case "GET", "/rest/api/user/current":
                return Response(200, {"type": "known", "displayName": "Tester"} if signed_in else {"type": "anonymous"})
            case "GET", "/rest/api/user":
                account = query["key"][0] if "key" in query else "u-" + query["username"][0]
                if self.profiles_hidden or not signed_in:
                    return failure(403)
                if account in self.people:
                    status = "deactivated" if account in self.deactivated else "current"
                    return Response(200, {"type": "known", "displayName": self.people[account], "status": status})
            case "GET", "/rest/api/content/search":
                hits = [self.entry(page, number, query) for page, number in self.found_by_search(query, signed_in)]
                return Response(200, {"results": hits})
            case "GET", _ if (key := path.removeprefix("/rest/api/space/")) in SPACES:
                homes = [{"homepage": {"id": page.id}} for page in pages.values() if page.home and page.space == key]
                return Response(200, {"id": SPACES[key], "key": key, **(homes[0] if homes else {})})
            case "GET", "/rest/api/content" if query.get("spaceKey", ["ENG"])[0] in SPACES:
                entries = [
                    self.entry(page, self.served_version(page), query)
                    for page in pages.values()
                    if page.status in statuses and (self.ignores_ids or page.id in query.get("ids", [page.id]))
                    if "ids" in query or page.blog == (query.get("type") == ["blogpost"])
                    if page.space in query.get("spaceKey", SPACES) and page.title in query.get("title", [page.title])
                ]
                return Response(200, self.paged(request, query, entries, "start"))
            case "POST", "/rest/api/content" if signed_in and request.json["space"]["key"] in SPACES:
                sent = request.json
                page = self.post(sent["space"]["key"], sent["title"], sent["body"]["storage"]["value"])
                return Response(200, self.entry(page, 1, query)) if page else failure(400)
            case "GET", _ if one and (page := pages.get(one[1])):
                if query.get("status") == ["historical"] and int(query["version"][0]) < len(page.versions):
                    return Response(200, self.entry(page, int(query["version"][0]), query))
                if "version" not in query and page.status in statuses:
                    return Response(200, self.entry(page, self.served_version(page), query))
            case "PUT", _ if one and signed_in:
                sent, page = request.json, pages.get(one[1])
                refusal = self.put(page, sent["title"], sent["body"]["storage"]["value"], sent["version"])
                return failure(refusal) if refusal else Response(200, self.entry(page, len(page.versions), query))
        return failure(404)

    def entry(self, page, number, query):
        version, expand = page.versions[number - 1], query.get("expand", [""])[0].split(",")
        entry = {"id": page.id, "type": "page", "status": page.status, "title": page.title}
        if "space" in expand:
            entry["space"] = {"id": SPACES[page.space], "key": page.space}
        if "version" in expand:
            when = version.when.astimezone(SERVER_ZONE).isoformat(timespec="milliseconds")
            by = {"type": "known", "displayName": self.people[version.author]}
            entry["version"] = {"number": number, "when": when, "by": by, "message": version.message}
        if "body.storage" in expand:
            entry["body"] = {"storage": {"representation": "storage", "value": version.body}}
        return entry


@contextmanager
def started(folder):
    with DataCenter().running() as wiki:
        yield wiki
