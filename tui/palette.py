"""The command palette: the screen's keys by label or command, the files, and the settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, cast

from rich.text import Text
from textual.command import DiscoveryHit, Hit, Hits, Provider

from ..config.settings import FileSpec, Settings
from ..config.text import one_line
from . import wording
from .base_app import BaseApp
from .keys import first_key, spelled
from .screens.base import BaseScreen
from .screens.file_screen import FileScreen
from .screens.settings import change_by_name

_SETTINGS = sorted({*Settings._fields, *FileSpec._fields} - {"name", "refs", "files", "defaults", "given", "inherited"})


class _Offer(NamedTuple):
    key: str
    label: str
    detail: str
    run: Callable[[], object]


class Everything(Provider):
    def _offers(self) -> Iterator[_Offer]:
        app, screen = cast("BaseApp", self.app), self.screen
        for binding in screen.keys() if isinstance(screen, BaseScreen) else ():
            run = partial(app.run_action, binding.action, screen)
            yield _Offer(spelled(first_key(binding.key)), binding.description, binding.tooltip, run)
        if isinstance(screen, FileScreen):  # Other screens may hold unsaved work.
            for file in app.files:
                yield _Offer("", file.name, f"file · {wording.origin(file)}", partial(app.show_file, file.name))
            for name in _SETTINGS:
                yield _Offer("", name, "setting", partial(app.start, change_by_name, app, name, screen.selected_name))

    def _shown(self, offer: _Offer) -> Text:
        palette = cast("BaseApp", self.app).palette
        label, detail = f"{one_line(offer.label):<30}  ", one_line(offer.detail)
        return Text.assemble((f"{offer.key:<6}", palette["key"]), label, (detail, palette["dim"]))

    async def discover(self) -> Hits:
        for n, offer in enumerate(self._offers()):
            yield DiscoveryHit(self._shown(offer), offer.run, text=f"{n:06}")  # It sorts by `text`.

    async def search(self, query: str) -> Hits:
        wanted = query.casefold().split()
        for offer in self._offers():
            label, detail = offer.label.casefold(), offer.detail.casefold()
            if all(word in f"{label} {detail}" for word in wanted):
                is_named = wanted in (label.split(), detail.split()[1:2], detail.split()[:2])
                score = 1 if is_named else 0.6 if all(word in label for word in wanted) else 0.3
                yield Hit(score, self._shown(offer), offer.run, text=offer.label)
