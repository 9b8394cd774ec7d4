"""A fake Outline. With `old`, it drops `filters` silently, as v1.9.2 does."""

import uuid
from contextlib import contextmanager
from itertools import count

from fakes.hosted import Hosted, html
from support.servers import Response
from support.specs import Checker


def error(status, code, message):
    return Response(status, {"ok": False, "error": code, "status": status, "message": message})


class Outline(Hosted):
    kind, token = "outline", "ol_api_fake_token_abcd"

    def __init__(self, old):
        super().__init__()
        self.old, self.checker = old, Checker("outline.openapi.json", prefix="/api", unlisted=(403, 429))
        self.documents, self.snapshots, self.forbidden, self.scopes = [], [], set(), None
        self._numbers = count(1)
        self.users = [self.user("Dana")]
        self.collections = [{"id": self.new_id(), "urlId": f"C{name}", "name": name} for name in ("General", "Ops")]

    def new_id(self):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, str(next(self._numbers))))

    def user(self, name, suspended=False):
        return {"id": self.new_id(), "name": name, "email": f"{name.lower()}@example.org", "isSuspended": suspended}

    def find(self, title):
        return next((each for each in self.documents if each["title"] == title and not each["deletedAt"]), None)

    def write(self, title, markdown):
        document = self.find(title)
        if not document:
            document = {"id": self.new_id(), "urlId": "U" + self.new_id()[-9:], "revision": 0}
            document |= {"collectionId": self.collections[0]["id"]}
            self.documents.append(document | {"archivedAt": None, "deletedAt": None, "updatedBy": self.users[0]})
            document = self.documents[-1]
        self._save(document, title=title, text=markdown.rstrip("\n"))
        return title

    def _save(self, document, **changes):
        self.wait(milliseconds=1)
        document.update(changes, revision=document["revision"] + 1, updatedAt=self.now.isoformat()[:23] + "Z")
        document["url"] = f"/doc/{document['title'].lower().replace(' ', '-')}-{document['urlId']}"
        text = f"# {document['title']}\n\n{document['text']}"
        self.snapshots.insert(0, {"id": self.new_id(), "documentId": document["id"], "text": text})

    def raw(self, title):
        return self.find(title)["text"]

    def page_url(self, title):
        return self.url + self.find(title)["url"]

    def delete(self, title):
        self.find(title)["deletedAt"] = self.now.isoformat()

    def rename(self, title, new_title):
        self._save(self.find(title), title=new_title)

    def limited(self):
        return error(429, "rate_limit_exceeded", "Rate limit exceeded").body

    def check(self, request, response):
        if request.path.startswith("/api/"):
            self.checker.exchange(request.method, request.target, request.json or None, response.status, response.body)

    def answer(self, request):
        if not request.path.startswith("/api/"):
            return html('<title>Outline</title><div id="root"></div><script>window.env = {}</script>')
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return error(401, "authentication_required", "Invalid API key")
        method, body = request.path.removeprefix("/api/"), request.json
        if self.scopes is not None and method not in self.scopes:
            return error(403, "authorization_error", "API key does not have access to this resource")
        live = [d for d in self.documents if not (d["deletedAt"] or d["archivedAt"] or d["id"] in self.forbidden)]
        live.sort(key=lambda each: each["updatedAt"], reverse=True)
        match method:
            case "auth.info":
                return Response(200, {"data": {"user": self.users[0]}})
            case "documents.info":
                found = next((each for each in self.documents if body["id"] in (each["id"], each["urlId"])), None)
                if found and found["id"] in self.forbidden:
                    return error(403, "authorization_error", "Authorization error")
                return Response(200, {"data": found}) if found else error(404, "not_found", "Resource not found")
            case "revisions.info":
                return Response(200, {"data": next(each for each in self.snapshots if each["id"] == body["id"])})
            case "documents.list":
                only = None if self.old else body.get("filters")
                found = [each for each in live if not only or each["id"] in only[0]["value"]]
                found = [each for each in found if body.get("collectionId") in (None, each["collectionId"])]
            case "collections.list":
                found = self.collections
            case "documents.search_titles":
                found = [each for each in live if body["query"].casefold() in each["title"].casefold()]
            case "revisions.list":
                found = [{"id": each["id"]} for each in self.snapshots if each["documentId"] == body["documentId"]]
            case "users.list":
                found = [u for u in self.users if body["query"].casefold() in f"{u['name']} {u['email']}".casefold()]
        offset, limit = body.get("offset", 0), body.get("limit", 25)
        assert limit <= 100
        return Response(200, {"data": found[offset : offset + limit], "pagination": {"offset": offset, "limit": limit}})


@contextmanager
def started(folder, old=False):
    wiki = Outline(old)
    with wiki.server:
        yield wiki
    wiki.checker.verify()
