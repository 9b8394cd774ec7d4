"""Notion's API, version 2026-03-11, with the quirks that it is known for.

Times are rounded to the minute, and only an edit in the app moves a page's. File addresses are signed anew in
each reply. Unshared and deleted things are the same 404. Search may lag.

An edit parses the whole page again from its export, which does not escape everything. A page's mention is exported
without its title, and matched with it.
"""

import json
import re
import uuid
from itertools import count

from fakes.hosted import Hosted
from fakes.notion_blocks import block, from_markup, inline_markup, plain, rich, text, to_markup
from support.servers import Response
from support.specs import Checker

DANA = {
    "object": "user",
    "id": str(uuid.UUID(int=7)),
    "name": "Dana",
    "avatar_url": None,
    "type": "person",
    "person": {},
}
BOT = {"object": "user", "id": str(uuid.UUID(int=8)), "name": "Memory", "avatar_url": None, "type": "bot", "bot": {}}
SOMEONE = {"object": "user", "id": DANA["id"]}
CONFORMING = set()
WORKSPACE = {"type": "workspace", "workspace": True}


def error(status, code, message="Could not do that."):
    return Response(status, {"object": "error", "status": status, "code": code, "message": message})


def field(kind, value):
    return {"id": kind[:4], "type": kind, kind: value}


def walk(blocks):
    for each in blocks:
        yield each
        yield from walk(each["children"])


def mend_intersections(document):
    """The parts of the spec's `allOf`s forbid each other's keys, so that no reply at all could satisfy them."""
    schemas = document["components"]["schemas"]

    def followed(node):
        return followed(schemas[node["$ref"].rpartition("/")[2]]) if "$ref" in node else node

    def parts(node):
        return [(key, node[key]) for key in ("allOf", "oneOf", "anyOf") if key in node]

    def keys(node):
        node = followed(node)
        return set(node.get("properties", ())).union(*(keys(part) for _, each in parts(node) for part in each))

    def opened(node, others):
        node = dict(followed(node))
        if node.get("additionalProperties") is False:
            node["properties"] = {key: {} for key in others} | node.get("properties", {})
        return node | {key: [opened(part, others) for part in each] for key, each in parts(node)}

    def mend(node):
        if isinstance(node, dict) and (each := node.get("allOf")):
            node["allOf"] = [opened(part, keys({"allOf": [p for p in each if p is not part]})) for part in each]
        for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
            mend(child)

    mend(document)


class FakeNotion(Hosted):
    token = "ntn_fake_token_abcd"

    def __init__(self):
        super().__init__()
        self.checker = Checker("notion-2026-03-11.openapi.json", patch=mend_intersections)
        self.things = {}
        """Pages and databases by id."""
        self.hidden, self.unindexed, self.cut_off = set(), set(), set()
        self.page_size, self.exports, self.may_write, self.may_read_users = 100, True, True, True
        self.strict = False
        """Whether exchanges of a form that was seen to conform are checked again."""
        self._numbers = count(1)

    @property
    def minute(self):
        return self.now.strftime("%Y-%m-%dT%H:%M:00.000Z")

    def new_id(self):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, str(next(self._numbers))))

    def stamped(self, blocks):
        for each in walk(blocks):
            each.setdefault("id", self.new_id())
            each.setdefault("last_edited_time", self.minute)
        return list(blocks)

    def _thing(self, kind, name, parent, **rest):
        identifier = self.new_id()
        self.things[identifier] = thing = {
            "object": kind,
            "id": identifier,
            "created_time": self.minute,
            "last_edited_time": self.minute,
            "in_trash": False,
            "is_locked": False,
            "url": f"https://www.notion.so/{identifier.replace('-', '')}",
            **dict.fromkeys(("public_url", "icon", "cover")),
            "parent": WORKSPACE,
            "children": [],
            **rest,
        }
        if parent and parent["object"] == "page":
            thing["parent"] = {"type": "page_id", "page_id": parent["id"]}
            parent["children"] += self.stamped([block(f"child_{kind}", title=name) | {"id": identifier}])
        elif parent:
            source = parent["data_sources"][0]["id"]
            thing["parent"] = {"type": "data_source_id", "data_source_id": source, "database_id": parent["id"]}
        return thing

    def page(self, title, *blocks, parent=None, **properties):
        """With a database as `parent`, a row."""
        return self._thing(
            "page",
            title,
            parent,
            properties=properties | {"Name": field("title", rich(title))},
            children=self.stamped(blocks),
            is_archived=False,
            created_by=SOMEONE,
            last_edited_by=SOMEONE,
        )

    def database(self, title, *, parent=None):
        sources = [{"id": self.new_id(), "name": title}]
        return self._thing(
            "database", title, parent, title=rich(title), description=[], is_inline=bool(parent), data_sources=sources
        )

    def edit(self, page, *blocks, in_app=True):
        page["children"] = self.stamped(blocks)
        if in_app:
            page["last_edited_time"] = self.minute

    def markup(self, page):
        return "\n".join(to_markup(page["children"], self._children))

    def limited(self):
        return error(429, "rate_limited").body

    def check(self, request, response):
        body = request.json if request.body else None
        exchange = (request.method, request.target, body, response.status, response.body)
        # Validation is slow, and most replies differ from an earlier one in their ids alone.
        shape = re.sub(r"[0-9a-f-]{32,36}|\d+", "", json.dumps(exchange))
        if self.strict or shape not in CONFORMING:
            self.checker.exchange(*exchange, headers=request.headers)
        if not self.checker.violations:
            CONFORMING.add(shape)

    def answer(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return error(401, "unauthorized", "API token is invalid.")
        if not request.headers.get("notion-version"):
            return error(400, "missing_version")
        kind, name, action = [*request.path.split("/")[2:], "", ""][:3]
        identifier = name and name != "me" and str(uuid.UUID(name))
        thing = None if identifier in self.hidden else self.things.get(identifier)
        if request.method == "PATCH" or (request.method, kind) == ("POST", "pages"):
            if not self.may_write:
                return error(403, "restricted_resource")
            if kind == "blocks":
                return self._reword(identifier, request.json)
            return self._update(thing, request.json) if thing else self._create(request.json)
        match kind, action:
            case "users", _:
                allowed = name == "me" or self.may_read_users
                return Response(200, BOT if name == "me" else DANA) if allowed else error(403, "restricted_resource")
            case "search", _:
                return self._search(request.json)
            case "blocks", "children" if (blocks := self._children(identifier)) is not None:
                return self._list("block", [self._block(each, identifier) for each in blocks], request.query)
            case "blocks", "":
                for page in self._visible():
                    for each in walk(page["children"]):
                        if each["id"] == identifier:
                            on_page = {"parent": {"type": "page_id", "page_id": page["id"]}}
                            return Response(200, self._block(each, page["id"]) | on_page)
            case "data_sources", "query":
                rows = [row for row in self._visible() if row["parent"].get("data_source_id") == identifier]
                if request.json.get("sorts"):
                    rows.sort(key=lambda row: row["created_time"], reverse=True)
                return self._list("page_or_data_source", list(map(self._shown, rows)), request.json)
            case "pages", "markdown" if identifier in self.cut_off:
                return self._export({"id": identifier, "children": self._children(identifier)})
            case "pages", "markdown" if thing:
                return self._export(thing) if self.exports else error(400, "validation_error")
            case "pages" | "databases", "" if thing:
                fits = kind == thing["object"] + "s"
                return Response(200, self._shown(thing)) if fits else error(400, "validation_error")
        return error(404, "object_not_found")

    def _visible(self):
        return [thing for thing in self.things.values() if thing["id"] not in self.hidden and not thing["in_trash"]]

    def _children(self, identifier):
        for thing in self.things.values():
            for each in (thing, *(inner for inner in walk(thing["children"]) if inner["id"] not in self.things)):
                if each["id"] == identifier and not self.hidden & {thing["id"], identifier}:
                    return each["children"]
        return None

    def _signed(self, url):
        return f"{url}?X-Amz-Expires=3600&X-Amz-Signature={self.new_id().replace('-', '')}"

    def _shown(self, thing):
        def sign(node):
            return node | {"url": self._signed(node["url"])} if "expiry_time" in node else node

        return json.loads(json.dumps({key: thing[key] for key in thing if key != "children"}), object_hook=sign)

    def _block(self, each, parent):
        nested = each["children"] or each[each["type"]].get("synced_from") or each["type"] == "child_page"
        return self._shown(each) | {
            "object": "block",
            "parent": {"type": "block_id", "block_id": parent},
            "created_time": each["last_edited_time"],
            "created_by": SOMEONE,
            "last_edited_by": SOMEONE,
            "has_children": bool(nested),
            "in_trash": False,
        }

    def _list(self, kind, results, options):
        start = int(options.get("start_cursor", 0))
        end = start + min(self.page_size, int(options.get("page_size", 100)))
        more = end < len(results)
        paging = {"has_more": more, "next_cursor": str(end) if more else None}
        return Response(200, {"object": "list", "type": kind, kind: {}, "results": results[start:end], **paging})

    def _search(self, options):
        found = []
        for thing in sorted(self._visible(), key=lambda thing: thing["last_edited_time"], reverse=True):
            title = plain(thing.get("title") or thing["properties"]["Name"]["title"])
            if thing["id"] in self.unindexed or options.get("query", "").casefold() not in title.casefold():
                continue
            shown = self._shown(thing)
            if thing["object"] == "database":  # Search knows only its data source.
                del shown["is_locked"]
                shown |= {"object": "data_source", "id": shown.pop("data_sources")[0]["id"], "properties": {}}
                shown |= {"parent": {"type": "database_id", "database_id": thing["id"]}}
                shown |= {"database_parent": thing["parent"], "created_by": SOMEONE, "last_edited_by": SOMEONE}
            found.append(shown)
        return self._list("page_or_data_source", found, options)

    def _export(self, page):
        cut = [each["id"] for each in page["children"] if each["id"] in self.cut_off]
        shown = [block("cut") | {"id": each["id"]} if each["id"] in cut else each for each in page["children"]]
        markdown = "\n".join(to_markup(shown, self._children, self._signed))
        body = {"object": "page_markdown", "id": page["id"], "markdown": markdown}
        return Response(200, body | {"truncated": bool(cut), "unknown_block_ids": cut})

    def _reword(self, identifier, body):
        page, each = next(
            (p, each) for p in self._visible() for each in walk(p["children"]) if each["id"] == identifier
        )
        content = each[each["type"]]
        others = (item for items in content.get("cells", [content.get("rich_text")]) for item in items)
        others = iter([item for item in others if item["type"] != "text"])

        def stored(item):
            if item["type"] != "text":
                return next(others)
            return text(item["text"]["content"], (item["text"]["link"] or {}).get("url"), **item["annotations"])

        for key, sent in body[each["type"]].items():
            content[key] = [list(map(stored, cell)) for cell in sent] if key == "cells" else list(map(stored, sent))
        return Response(200, self._block(each, page["id"]))

    def _titled(self, mention):
        page = next((page for page in self._visible() if page["id"] == str(uuid.UUID(mention[1]))), None)
        return f"{mention[0][:-2]}>{plain(page['properties']['Name']['title'])}</mention-page>" if page else mention[0]

    def _update(self, page, body):
        markup = self._export(page).body["markdown"]
        markup = re.sub(r'<mention-page url="[^"]*/(\w+)"/>', self._titled, markup)
        for update in body["update_content"]["content_updates"]:
            if markup.count(update["old_str"]) != 1:
                return error(400, "validation_error", "No single match found for old_str.")
            markup = markup.replace(update["old_str"], update["new_str"])
        markup = re.sub(r'(<mention-page url="[^"]*")>.*?</mention-page>', r"\1/>", markup)
        kept = {}
        for each in walk(page["children"]):
            content = each[each["type"]]
            line = to_markup([each])[0]
            if line.startswith(("![", "<file", "<unknown", "<page", "<database", "<synced_block_reference")):
                kept[line.removesuffix(")").partition('">')[0] if "file" in content else line] = each
            for items in content.get("cells", [content.get("rich_text", ())]):
                kept |= {inline_markup([item]): item for item in items if item["type"] != "text"}
        self.edit(page, *from_markup(markup.split("\n"), kept), in_app=False)
        return self._export(page)

    def _create(self, body):
        title = "".join(item["text"]["content"] for item in body["properties"]["title"]["title"])
        parent = self.things[str(uuid.UUID(body["parent"]["page_id"]))]
        return Response(200, self._shown(self.page(title, *from_markup(body["markdown"].split("\n")), parent=parent)))
