"""What has changed on a MediaWiki, by its recent changes. If nothing has, that is one request."""

from ..base import Changes, Deadline
from .api import Json, MediaWikiApi, batches

_MOST_REQUESTS = 30
_LOGS_OF_PAGES = ("delete", "move", "import", "merge", "contentmodel")
_REDIRECT_TAGS = {"mw-new-redirect", "mw-removed-redirect"}


def changes_since(api: MediaWikiApi, since: str | None, deadline: Deadline) -> Changes:
    """The cursor is the highest id in the list. The list expires, so not reaching the cursor calls for a listing."""
    last, newest = int(since or 0), 0
    news: list[Json] = []
    reached = False
    fields: Json = {"rctype": "edit|new|log", "rcprop": "ids|title|loginfo|tags", "rclimit": 100}
    for data in api.paged(deadline, at_most=_MOST_REQUESTS if since else 1, list="recentchanges", **fields):
        entries: list[Json] = data["recentchanges"]
        newest = max([newest, *(entry["rcid"] for entry in entries)])
        news += [entry for entry in entries if entry["rcid"] > last]
        reached = entries[-1]["rcid"] <= last if entries else not last
        if reached:
            break
    if since is None:
        return Changes(str(newest))
    of_pages = [entry for entry in news if entry["type"] != "log" or entry.get("logtype") in _LOGS_OF_PAGES]
    titles = list(dict.fromkeys(entry["title"] for entry in of_pages if "title" in entry))
    reshaped = any(entry["type"] != "edit" or _REDIRECT_TAGS & set(entry.get("tags", ())) for entry in of_pages)
    edited = (*titles, *_including(api, titles, deadline))
    return Changes(str(newest), edited, needs_listing=reshaped or not reached or newest < last)


def _including(api: MediaWikiApi, titles: list[str], deadline: Deadline) -> set[str]:
    """Return the pages that use any of these as a template."""
    return {
        user["title"]
        for batch in batches(titles)
        for data in api.paged(deadline, titles=batch, prop="transcludedin", tiprop="title", tilimit="max")
        for page in data.get("pages", ())
        for user in page.get("transcludedin", ())
    }
