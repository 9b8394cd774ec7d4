"""What can be done to a file, each with its key and the command that does the same."""

from typing import NamedTuple

from ..mirror.report import FileReport, Finding


class Remedy(NamedTuple):
    name: str
    """The name of its function in `flows.files`."""
    key: str
    label: str
    command: str


REMEDIES = {
    remedy.name: remedy
    for remedy in (
        Remedy("resolve", "c", "Resolve", "wikimem resolve FILE"),
        Remedy("pull", "p", "Pull all files", "wikimem pull"),
        Remedy("push", "P", "Push local edits", "wikimem push FILE"),
        Remedy("diff", "d", "Diff", "wikimem diff FILE"),
        Remedy("own", "o", "Set the owner", "wikimem own FILE... OWNER"),
        Remedy("verify", "v", "Vouch for it", "wikimem verify FILE"),
        Remedy("digest", "g", "Update the digest", "wikimem digest FILE"),
        Remedy("history", "h", "History, and restore", "wikimem log, wikimem undo --to"),
        Remedy("reset", "x", "Drop local edits", "wikimem reset FILE"),
        Remedy("link", "l", "Link a page", "wikimem link FILE REF..."),
        Remedy("unlink", "L", "Unlink", "wikimem unlink FILE"),
        Remedy("load", "O", "Change when it loads", "wikimem link FILE --load"),
        Remedy("edit", "e", "Edit the file", "$EDITOR PATH"),
        Remedy("browse", "b", "Open the page in a browser", ""),
        Remedy("login", "s", "Sign in", "wikimem login SOURCE"),
        Remedy("allow", "a", "Allow a start anyway", "wikimem allow"),
    )
}


def remedy_for(file: FileReport, finding: Finding) -> Remedy:
    """Return the remedy that carries out the finding's fix."""
    if finding.code == "oversize" and finding.action == "link":
        return REMEDIES["load"]._replace(label="Load on demand")
    if finding.code == "held":
        return REMEDIES["resolve"]._replace(label="Accept or reject")
    if finding.action in REMEDIES:
        return REMEDIES[finding.action]
    return REMEDIES["pull" if finding.code == "unconfirmed" and file.links else "edit"]
