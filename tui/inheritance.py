"""What a repository can and cannot do to a file that it inherits."""

from ..config.errors import WikimemError, command
from ..config.settings import FILE_NAME
from ..mirror.report import FileReport
from .wording import base_of

_CHANGE_SETTINGS = ("link", "unlink", "load")


def refusal(file: FileReport, remedy: str) -> WikimemError | None:
    """Return why only the file's base can do this, so that nobody is asked a question in vain."""
    if not file.base:
        return None
    there = f"In the base {file.base_url}:"
    if file.required and remedy in _CHANGE_SETTINGS:
        problem = f"{base_of(file)} requires {file.name}, so its page and settings cannot be changed here."
        return WikimemError(problem, fix=f"{there} edit {FILE_NAME}")
    fixes = {
        "own": command("own", file.name, "OWNER"),
        "verify": not file.lost and command("verify", file.name),
        "digest": file.is_kept_in_base and file.mode == "digest" and command("digest", file.name),
    }
    if fix := fixes.get(remedy):
        return WikimemError(f"{file.name} is inherited, so that is done in its base.", fix=f"{there} {fix}")
    return None


def abilities(file: FileReport) -> tuple[list[str], list[str]]:
    """Return what can be done to an inherited file here, and what only in its base."""
    here: list[str] = []
    there = ["Set its owner."]
    if file.mode != "pointer":
        there.append("Vouch for it.")
        if file.is_kept_in_base or file.mode == "mirror":
            where = "the base" if file.is_kept_in_base else "the wiki"
            here.append(f"Edit it (e), and push the edit to {where} (P), for every repository.")
        else:
            here.append("Write the digest (g).")
        here.append("Repair (F) or dismiss (v) what it names and this repository has lost.")
    if file.is_kept_in_base and file.mode == "digest":
        there.append("Bring the digest up to date with its page.")
    if file.required:
        there.append("Change its page or its settings, or stop requiring it.")
    else:
        here += [
            "Change its settings (,), its page (K), or make it local only (U).",
            f"Leave it out: give it `skip: true` in {FILE_NAME}.",
        ]
    return here, there
