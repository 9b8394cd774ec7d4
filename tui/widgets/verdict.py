"""The verdict at the top of a screen, the notices below it, and the text of a finding."""

from ...config.text import one_line
from ...mirror.report import FileReport, Finding
from .. import deadlines, wording
from ..remedies import REMEDIES, remedy_for
from ..wording import Piece
from .styled_text import StyledText

_OTHER_WAYS = {
    "edited": REMEDIES["reset"],
    "gone": REMEDIES["unlink"],
    "code-drift": REMEDIES["verify"]._replace(label="Right as it is"),
}


class VerdictBar(StyledText):
    def redraw(self, *more: Piece) -> None:
        app = self.app
        if app.broken:
            self.show(("? No verdict", "bad"), "  the workspace cannot be read")
        elif app.report:
            answer, why = wording.verdict(app.report)
            coming = deadlines.next_deadline(app.report)
            is_told = coming and (app.report.ok or coming[1] != "dim")
            outlook: list[Piece] = [("\nNext: ", "dim"), coming] if coming and is_told else []
            self.show((answer, "good" if app.report.ok else "bad"), f"  {why}", *more, *outlook)
        else:
            self.show(("Reading the memory…", "dim"))
            return
        is_ok = bool(app.report and app.report.ok and not app.broken)
        self.update_classes({"-ok": is_ok, "-blocked": not is_ok})


class Notices(StyledText):
    """Failures and notes, each with its fix."""

    def redraw(self) -> None:
        notices = self.app.notices
        room = 2 if self.app.size.height < 32 else 4
        pieces: list[Piece] = []
        for note, failed in notices[:room]:
            pieces += ["\n", ("✗ " if failed else "! ", "bad" if failed else "warn"), one_line(note.message)]
            pieces += [("  Fix: ", "dim"), (one_line(note.fix), "code")] if note.fix else []
        if notices[room:]:
            pieces += [(f"  +{len(notices) - room} more: ", "warn"), *wording.key_hint("i", "Show all")]
        self.show(*pieces[1:])


def told(file: FileReport, finding: Finding) -> list[Piece]:
    """A finding, and the key that fixes it."""
    remedy = remedy_for(file, finding)
    badge, tone = wording.badge(finding)
    pieces: list[Piece] = [(badge + (" (allowed)" if finding.waived else ""), tone), f"  {one_line(finding.message)}"]
    pieces += ["\n  ", *wording.key_hint(remedy.key, remedy.label)]
    if other := None if finding.is_for_base else _OTHER_WAYS.get(finding.code):
        pieces += ["  ", *wording.key_hint(other.key, other.label)]
    return [*pieces, (f"   {wording.fix_of(file, finding)}", "dim")]
