"""What a person has ticked in the picker, what a start would then load, and linking it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...config.errors import UsageError, bad_input_as
from ...config.refs import Ref, SourceSpec
from ...config.settings_file import new_file_name
from ...config.text import tokens
from .. import sources
from ..choose.fitting import Pick
from ..choose.names import name_for
from ..choose.proposal import propose
from ..choose.stack import read_stack
from ..choose.wiki_map import wiki_map
from ..convert.likeness import LIKELY
from ..convert.sections import find_heading, outline
from ..plan.index import IndexEntry, index
from ..report import FileReport, Report
from ..sources.base import Deadline, Located
from ..state.model import Part
from ..sync.apply import described
from ..sync.fetch import site_of
from ..sync.run import Progress, status
from ..sync.snapshot import Snapshot
from ..sync.verdict import fitting
from .catalog import Catalog, page_of
from .link import link_file
from .relink import Candidate, likely_headings, likely_pages

_WAYS = ("whole", "digest", "on-demand")
_MOST_NAMESAKES = 20
_MAP_TOKENS = 500
"""The most that a wiki's map takes, with its heading."""


class Load(NamedTuple):
    """What a start would load."""

    tokens: int
    budget: int
    left_out: Mapping[str, int]
    """The tokens of each file that does not fit."""
    for_map: int = 0
    """The part of `tokens` that is set aside for a map of the wiki whose size is not known yet."""


class Selection:
    """New files, one for each page of which something is ticked. A pick's `refs` are exactly what is ticked."""

    one_file: str | None = None
    """The file that gets all that is ticked, if it is no new one."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self._workspace = catalog, catalog.workspace
        self.picks: list[Pick] = []
        self.offers: dict[Ref, Pick] = {}
        """What is proposed, best first, each with its reason."""
        self.lost: list[Ref] = []
        self._files = {file.name: file for file in status(self._workspace).files}
        self._is_new = self._new_index = False
        self._maps: dict[str, str] = {}
        """The maps that a new index will have, as far as the wiki's list of pages tells."""
        snapshot = Snapshot(self._workspace)
        self._linked = {
            spec.name: {self._keep(snapshot, part): part for part in snapshot.parts(spec)}
            for spec in self._workspace.settings.files.values()
        }
        """Each file's parts. The settings may spell one as a URL, or by a heading that was renamed since."""

    def _keep(self, snapshot: Snapshot, part: Part) -> Ref:
        """Give the catalog the last known text of a part's page, and return the part's reference as it lists it."""
        text = None if part.record.gone else snapshot.blobs.text(part.record.text)
        title = (part.mark and part.mark.heading) or part.ref.section or part.record.name.partition("\n")[2]
        heading = find_heading(text, title) if text and title else None
        ref = part.at_heading(heading.title if heading else title)
        if part.record.page and text:
            self.catalog.keep(ref, part.record.page._replace(text=text))
        return ref if title else page_of(ref)

    @staticmethod
    def proposed(catalog: Catalog, picks: Sequence[Pick], *, with_index: bool) -> "Selection":
        """Return the selection of a new workspace, with its proposals ticked. It reads their pages."""
        selection = Selection(catalog)
        selection._is_new, selection._new_index = True, with_index and "index" not in selection._files
        selection.offer(picks)
        catalog.read_all([pick.refs[0] for pick in picks])
        selection.picks = [
            pick._replace(refs=pick.links, how="whole" if pick.how == "sections" else pick.how) for pick in picks
        ]
        return selection

    def find(self, source: str, words: str) -> list[Ref]:
        """Ask the wiki as `Catalog.find` does, but return a linked page by the name that it is linked under.

        A page that is linked as `Rules` is listed as `Rules.md`. Only their texts show that they are one.
        """
        catalog, found = self.catalog, self.catalog.find(source, words)
        if self._new_index and not words and catalog.sources[source].kind in ("folder", "git"):  # Their list is cheap.
            self._maps = {source: wiki_map(catalog.all_titles(source))}
        linked = {page_of(ref) for refs in self._linked.values() for ref in refs if ref.source == source} - {*found}
        titles = {catalog.title(page) for page in linked}
        namesakes = [ref for ref in found if catalog.title(ref) in titles][:_MOST_NAMESAKES]
        catalog.read_all([ref for ref in namesakes if not catalog.page(ref)])
        same = {ref: page for ref in namesakes for page in linked if catalog.overlap(ref, page)}
        return [same.get(ref, ref) for ref in found]

    def look_for_offers(self) -> list[Pick]:
        """Ask the wikis for what `init` would propose, and return the pages that no file has yet."""
        if self._is_new:
            return []
        stack, budget, found = read_stack(self._workspace.root, ()), self._workspace.settings.budget, list[Pick]()
        for source in self.catalog.wikis:
            wiki, located = sources.connect(site_of(self._workspace, source)), Located(source.kind, source.url)
            have = {ref.page for refs in self._linked.values() for ref in refs if ref.source == source.name}
            picks = propose(
                wiki, source.name, located, Deadline(60), budget=budget, taken=(), stack=stack, without=have
            )
            self.catalog.read_all([pick.refs[0] for pick in picks])
            found += [pick for pick in picks if not self.linked_in(pick.refs[0])]
        return found

    def offer(self, picks: Sequence[Pick]) -> None:
        self.offers |= {pick.refs[0]: pick for pick in picks}

    @property
    def dropped(self) -> list[Ref]:
        """The lost references for which nothing has been ticked."""
        return []

    @property
    def ticked(self) -> list[Ref]:
        return [ref for pick in self.picks for ref in pick.refs]

    def pick_of(self, ref: Ref) -> Pick | None:
        """Return the file that has something of this reference's page."""
        return next((pick for pick in self.picks if page_of(ref) in map(page_of, pick.refs)), None)

    def linked_in(self, ref: Ref) -> list[str]:
        """Return the other files that have this text already, or a part of it."""
        specs = self._workspace.settings.files
        others = (name for name in self._linked if name != self.one_file and specs[name].mode != "pointer")
        return [name for name in others if any(self.catalog.overlap(ref, other) for other in self._linked[name])]

    def toggle(self, ref: Ref) -> None:
        """Tick or untick a reference whose page has been read. Ticking unticks all that it would repeat."""
        pick = next((p for p in self.picks if self.catalog.overlap(page_of(ref), p.refs[0])), None)
        if pick is None:
            title, paths = self.catalog.title(ref), self.offers.get(page_of(ref), Pick("", ())).paths
            pick = Pick(name_for(title, self._taken()), (), title, paths=paths)
            self.picks.append(pick)
        kept = [other for other in pick.refs if not self.catalog.overlap(ref, other)]
        is_new = ref not in pick.refs if ref.section else not pick.refs
        refs = sorted([*kept, *[ref] * is_new], key=lambda each: self.catalog.lines(each).start)
        self._put(pick, pick._replace(refs=tuple(refs)))

    def _put(self, old: Pick, new: Pick) -> None:
        self.picks = [pick for pick in (new if each is old else each for each in self.picks) if pick.refs]

    def _taken(self) -> list[str]:
        return ["index", *self._files, *(pick.name for pick in self.picks)]

    def load_differently(self, pick: Pick) -> None:
        """Step from a mirror at every start to a digest, and on to a mirror on demand."""
        self._put(pick, pick._replace(how=_WAYS[(_WAYS.index(pick.how) + 1) % len(_WAYS)]))

    def rename(self, pick: Pick, text: str) -> None:
        with bad_input_as(UsageError):
            name = new_file_name(text)
        if name.casefold() in {other.casefold() for other in self._taken() if other != pick.name}:
            raise UsageError(f"There is a file named {name} already.", fix="Choose another name.")
        self._put(pick, pick._replace(name=name))

    def text(self, refs: Sequence[Ref]) -> str:
        return "\n".join(map(self.catalog.text, refs))

    def _body(self, pick: Pick) -> str:
        text = self.text(pick.refs)
        return outline(text, max_lines=self._workspace.settings.defaults.max_lines) if pick.how == "digest" else text

    def load(self) -> Load:
        """Return what a start would load once this is saved: the other files, these, and the index that lists them."""
        settings = self._workspace.settings
        before = {name: _entry(file) for name, file in self._files.items() if file.mode != "pointer" and file.body}
        after = before | {
            pick.name: IndexEntry(pick.name, self._body(pick), self._owner(pick), pick.how == "on-demand")
            for pick in self.picks
        }
        has_map = self._new_index or any(source.search for source in settings.sources.values())

        def index_tokens(entries: Mapping[str, IndexEntry]) -> int:
            files = described(entries.values()) if has_map else [*entries.values()]
            return tokens(index("index", files, (), self._maps))

        growth = index_tokens(after) - index_tokens(before)
        for_map = _MAP_TOKENS if self._new_index and not self._maps else 0
        sizes = {"index": index_tokens(after) + for_map} if self._new_index else {}
        for name in dict.fromkeys([*settings.files, *(pick.name for pick in self.picks), *self._files]):
            if name in after and not after[name].on_demand:
                sizes[name] = tokens(after[name].body)
            elif (file := self._files.get(name)) and file.mode == "pointer" and file.load == "start":
                sizes[name] = file.tokens + growth
        loaded = fitting(sizes, settings.budget)
        left_out = {name: size for name, size in sizes.items() if name not in loaded}
        return Load(sum(sizes[name] for name in loaded), settings.budget, left_out, for_map)

    def _owner(self, pick: Pick) -> str | None:
        page = self.catalog.page(pick.refs[0])
        return page and (page.declared.owner or page.declared.inherited)

    def for_setup(self) -> list[Pick]:
        """Return the picks as `Setup.create` takes them."""

        def converted(pick: Pick) -> Pick:
            pick = pick._replace(tokens=tokens(self.text(pick.refs)))
            if pick.how != "whole" or not pick.refs[0].section:
                return pick
            titles = tuple(ref.section or "" for ref in pick.refs)
            return pick._replace(refs=(page_of(pick.refs[0]),), how="sections", sections=titles)

        return list(map(converted, self.picks))

    def save(self, progress: Progress | None = None) -> Report:
        """Link and pull the files. After a failure it can be called again."""
        reports = [self._link(pick, progress) for pick in self.picks]
        changes = {change.name: change for report in reports for change in report.changes}
        errors = dict.fromkeys(error for report in reports for error in report.errors)
        return reports[-1]._replace(changes=tuple(changes.values()), errors=tuple(errors))

    def _link(self, pick: Pick, progress: Progress | None) -> Report:
        workspace = self._workspace.reopened()
        mode, load = "digest" if pick.how == "digest" else "mirror", "on-demand" if pick.how == "on-demand" else "start"
        defaults = workspace.settings.defaults
        return link_file(
            workspace,
            pick.name,
            list(map(str, pick.refs)),
            mode=None if mode == ("mirror" if defaults.mode == "local" else defaults.mode) else mode,
            load=None if load == defaults.load else load,
            new_sources=self._sources_of(pick),
            progress=progress,
        )

    def _sources_of(self, pick: Pick) -> list[SourceSpec]:
        return [self.catalog.sources[ref.source] for ref in pick.refs]


class Relinking(Selection):
    """The references of one file. What is ticked takes the place of one that is gone, and the others stay."""

    def __init__(self, catalog: Catalog, name: str) -> None:
        super().__init__(catalog)
        self.one_file, self._file = name, self._files[name]
        self._parts = self._linked.get(name, {})
        self.lost = [ref for ref, part in self._parts.items() if part.gone]
        self._order = list(self._parts)
        """The ticked references, and the lost ones as places to fill."""
        self._is_touched = False
        self.offer(_likely(likely_headings(self._workspace, name), "{:.0%} like the lost text") if self.lost else [])

    def look_for_offers(self) -> list[Pick]:
        """Ask the wiki for pages that hold the lost text. A file without any page gets what a new one would."""
        if not self._parts:
            return super().look_for_offers()
        if self.offers or not self.lost:
            return []
        found = _likely(likely_pages(self._workspace, self._file.name, Deadline(60)), "has {:.0%} of the lost text")
        self.catalog.read_all([pick.refs[0] for pick in found])
        return found

    def offer(self, picks: Sequence[Pick]) -> None:
        """Offer these, and tick the best in place of a lost reference unless the person has begun to choose."""
        super().offer(picks)
        if picks and self.lost and not self._is_touched:
            best = picks[0].refs[0]
            if not any(self.catalog.overlap(best, ref) for ref in self._kept()):
                self._order.insert(self._order.index(self.lost[0]), best)
        self._update()

    @property
    def dropped(self) -> list[Ref]:
        return self.lost[sum(ref not in self._parts for ref in self._kept()) :]

    def _kept(self) -> list[Ref]:
        return [ref for ref in self._order if ref not in self.lost]

    def _update(self) -> None:
        how = "on-demand" if self._file.load == "on-demand" else "whole"
        self.picks = [Pick(self._file.name, tuple(kept), how=how)] if (kept := self._kept()) else []

    def toggle(self, ref: Ref) -> None:
        self._is_touched = True
        repeated = [other for other in self._kept() if self.catalog.overlap(ref, other)]
        is_new = ref not in repeated if ref.section else not repeated
        self.lost = [each for each in self.lost if each != ref]  # It is back on the wiki.
        order = [each for each in self._order if each != ref or each in repeated]
        place = next((order.index(each) for each in (*repeated, *self.lost)), len(order))
        self._order = [*order[:place], *[ref] * is_new, *(each for each in order[place:] if each not in repeated)]
        self._update()

    def _body(self, pick: Pick) -> str:
        is_written = self._file.mode == "digest" and not self._file.is_outline
        if is_written or not all(map(self.catalog.page, pick.refs)):
            return self._file.body
        return super()._body(pick._replace(how="digest") if self._file.mode == "digest" else pick)

    def _owner(self, pick: Pick) -> str | None:
        return self._file.owner or super()._owner(pick)

    def _link(self, pick: Pick, progress: Progress | None) -> Report:
        addresses = [str(self._parts[ref].ref if ref in self._parts else ref) for ref in pick.refs]
        workspace = self._workspace.reopened()
        return link_file(workspace, pick.name, addresses, new_sources=self._sources_of(pick), progress=progress)


def _likely(candidates: Sequence[Candidate], why: str) -> list[Pick]:
    likely = (each for each in candidates if each.share >= LIKELY)
    return [Pick("", (each.ref,), reason=why.format(each.share)) for each in likely]


def _entry(file: FileReport) -> IndexEntry:
    return IndexEntry(file.name, file.body, file.owner, file.load == "on-demand")
