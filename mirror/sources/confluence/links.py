"""The addresses of what storage format names by title, file name or account."""

import re
from typing import NamedTuple
from urllib.parse import quote, quote_plus, urlencode

from ...convert.tree import Element
from .storage_format import child

_RESOURCES = ("ri:page", "ri:blog-post", "ri:attachment", "ri:user", "ri:space", "ri:url", "ri:content-entity")


class Place(NamedTuple):
    """Where a page stands."""

    base: str
    """The site, with its context path and no final slash."""
    space: str
    id: str

    @property
    def url(self) -> str:
        """Return the address by id, which a rename does not change."""
        return f"{self.base}/pages/viewpage.action?pageId={quote(self.id)}"

    def page_url(self, space: str, title: str) -> str:
        if re.fullmatch(r"[\w -]*\w", title, re.ASCII):  # Confluence has such an address for plain titles only.
            return f"{self.base}/display/{quote(space)}/{quote_plus(title)}"
        return f"{self.base}/pages/viewpage.action?{urlencode({'spaceKey': space, 'title': title})}"


def resource_in(element: Element | None) -> Element | None:
    return next((each for each in element.descendants() if each.tag in _RESOURCES), None) if element else None


def account_of(user: Element) -> str:
    return user.get("ri:account-id") or user.get("ri:userkey")


def link_target(link: Element, place: Place) -> tuple[str, str]:
    """The address of an `ac:link`, and what Confluence shows if it has no label."""
    resource = child(link, *_RESOURCES, "ri:shortcut")
    url, label = target(resource, place) if resource else (place.url, "")
    if anchor := link.get("ac:anchor"):
        return f"{url}#{quote(anchor)}", f"{label}#{anchor}" if label else anchor
    return url, label or "this page"


def target(resource: Element, place: Place) -> tuple[str, str]:
    space, title = resource.get("ri:space-key") or place.space, resource.get("ri:content-title")
    match resource.tag:
        case "ri:page" if title:
            return place.page_url(space, title), title
        case "ri:blog-post":
            day = quote(resource.get("ri:posting-day"))
            return f"{place.base}/display/{quote(space)}/{day}/{quote_plus(title)}", title
        case "ri:attachment":
            name, holder = resource.get("ri:filename"), child(resource, *_RESOURCES[:2], "ri:content-entity")
            if holder:  # The file's own address needs the id of that page.
                return target(holder, place)[0], name
            return f"{place.base}/download/attachments/{quote(place.id)}/{quote(name, safe='')}", name
        case "ri:space":
            return f"{place.base}/display/{quote(space)}", space
        case "ri:url":
            return resource.get("ri:value"), resource.get("ri:value")
        case "ri:content-entity":
            other = place._replace(id=resource.get("ri:content-id"))
            return other.url, f"page {other.id}"
        case "ri:shortcut":
            return place.url, f"{resource.get('ri:parameter')}@{resource.get('ri:key')}"
        case _:
            return place.url, ""
