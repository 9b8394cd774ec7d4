"""What can be done to a file, each with its key and the command that does the same."""

from typing import NamedTuple

from ..mirror.report import FileReport, Finding
from .keys import KEYS


class Remedy(NamedTuple):
    name: str
    """The name of its function in `flows.files`, and of its meaning in `keys`."""
    label: str
    command: str

    @property
    def key(self) -> str:
        return KEYS[self.name]


REMEDIES = {
    remedy.name: remedy
    for remedy in (
        Remedy("resolve", "Resolve", "wikimem resolve FILE"),
        Remedy("pull", "Pull all files", "wikimem pull"),
        Remedy("push", "Push local edits", "wikimem push FILE"),
        Remedy("diff", "Diff", "wikimem diff FILE"),
        Remedy("own", "Set the owner", "wikimem own FILE... OWNER"),
        Remedy("verify", "Vouch for it", "wikimem verify FILE"),
        Remedy("digest", "Update the digest", "wikimem digest FILE"),
        Remedy("drift", "Repair lost references", "wikimem drift FILE --fix"),
        Remedy("gaps", "Show the gaps", "wikimem status --json"),
        Remedy("base", "About its base", "wikimem status"),
        Remedy("history", "History, and restore", "wikimem log, wikimem undo --to"),
        Remedy("reset", "Drop local edits", "wikimem reset FILE"),
        Remedy("link", "Link a page", "wikimem link FILE REF..."),
        Remedy("unlink", "Unlink", "wikimem unlink FILE"),
        Remedy("load", "Change when it loads", "wikimem link FILE --load"),
        Remedy("edit", "Edit the file", "$EDITOR PATH"),
        Remedy("browse", "Open the page in a browser", ""),
        Remedy("login", "Sign in", "wikimem login SOURCE"),
        Remedy("allow", "Allow a start anyway", "wikimem allow"),
    )
}


def remedy_for(file: FileReport, finding: Finding) -> Remedy:
    """Return the remedy that carries out the finding's fix."""
    if finding.is_for_base:
        return REMEDIES["base"]._replace(label="Fix it in the base")
    if finding.code == "oversize" and finding.action == "link":
        return REMEDIES["load"]._replace(label="Load on demand")
    if finding.code == "held":
        return REMEDIES["resolve"]._replace(label="Accept or reject")
    if finding.action in REMEDIES:
        return REMEDIES[finding.action]
    return REMEDIES["pull" if finding.code == "unconfirmed" and file.links else "edit"]
