"""One folder of a git remote. It is what a base's relative folder source is to an heir, which has no checkout of it."""

from collections.abc import Iterator, Sequence

from ....config.refs import EVERYTHING
from ...pages import Page
from ..base import Answer, Deadline, Draft, Listed, PageRequest, Stamped
from .source import Git


class Subfolder(Git):
    """Names start at the folder, as they do in the base."""

    def _full(self, name: str) -> str:
        return f"{self.site.folder}/{name.lstrip('/')}"

    def _inside(self, listed: list[Listed]) -> list[Listed]:
        prefix = self._full("")
        return [item._replace(name=item.name.removeprefix(prefix)) for item in listed if item.name.startswith(prefix)]

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        names = {self._full(want.name): want.name for want in wanted}
        for name, answer in super().fetch([want._replace(name=self._full(want.name)) for want in wanted], deadline):
            yield names[name], answer

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        return self._inside(super().pages(deadline, matching=matching and self._full(matching)))

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        return self._inside(super().search(words, deadline))

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        for item in super().listing(self._full("**" if scope == EVERYTHING else scope), deadline):
            yield item._replace(name=item.name.removeprefix(self._full("")))

    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        return super().draft(self._full(name), page, text, deadline)._replace(name=name)

    def draft_page(self, name: str, text: str, deadline: Deadline) -> Draft:
        draft = super().draft_page(self._full(name), text, deadline)
        return draft._replace(name=draft.name.removeprefix(self._full("")))
