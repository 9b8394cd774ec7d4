"""A connection to a wiki that remembers its answers, so that several workspaces can share it."""

from collections.abc import Hashable, Iterator, Sequence

from .. import sources
from ..pages import Page
from ..sources.base import Answer, Browsable, Deadline, Listed, PageRequest, Site, SourceError


class Connection:
    def __init__(self, site: Site, *, shared: bool) -> None:
        self.site, self.source = site, sources.connect(site)
        self.failure: SourceError | None = None
        """Set once the wiki has failed as a whole. It is then asked nothing more."""
        self._shared = shared
        self._answers: dict[str, list[tuple[PageRequest, Answer]]] = {}
        self._listings: dict[str, list[Listed]] = {}

    def pages(self, source: Browsable, glob: str, deadline: Deadline) -> list[Listed]:
        if glob not in self._listings:
            if self.failure:
                raise self.failure
            self._listings[glob] = source.pages(deadline, matching=glob)
        return self._listings[glob]

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        """Like `Source.fetch`, but a page that has been answered is not asked for again."""
        new: dict[str, PageRequest] = {}
        for request in wanted:
            if (answer := self._heard(request)) is not None:
                yield request.name, answer
            else:  # One workspace's stored text must not vouch for another's.
                new[request.name] = request._replace(known=None, dated=True) if self._shared else request
        if new and self.failure:
            raise self.failure
        for name, answer in self.source.fetch(list(new.values()), deadline) if new else ():
            self._answers.setdefault(name, []).append((new[name], answer))
            yield name, answer

    def _heard(self, request: PageRequest) -> Answer | None:
        for asked, answer in self._answers.get(request.name, ()):
            ids = ("", asked.id, answer.id if isinstance(answer, Page) else "")
            if request.id in ids and set(request.people) <= set(asked.people):
                return answer
        return None


def identity(site: Site) -> Hashable:
    """Return what two sites have in common if they give the same answers.

    Links in the pages of a repository hold the source's name, and those of a folder start at the memory folder.
    """
    is_relative = ":" not in site.url and not site.url.startswith("/")
    if site.kind in ("folder", "base") or is_relative:
        return site
    return site.kind, site.url, site.ref, site.folder, site.kind == "git" and site.name
