"""Say when an agent should read a file that is not loaded at a start."""

from ..convert.sections import first_sentence, headings, section
from .stack import technologies_in
from .subjects import FILLER_HEADINGS, subject_of
from .words import stems

_MOST_TOPICS = 6
_LONGEST = 200
_DECISION_HEADINGS = ("Decision", "Decision outcome")


def when_to_read(name: str, body: str) -> str:
    """Return a clause that follows "Read it", such as `before you deploy or release. It covers: Staging; Rollback`.

    It is plain text from the file, so the caller must make it safe to show.
    """
    body = body[:50_000]
    found = [heading for heading in headings(body) if heading.title]
    titled = found.pop(0).title if found and found[0].level == 1 else ""
    title = titled or name.rpartition("/")[2].replace("-", " ")
    decision = next(filter(None, (first_sentence(section(body, each) or "") for each in _DECISION_HEADINGS)), "")
    if decision:
        return f"before you change this decision: {decision.rstrip('.')}"
    subject, named = subject_of(title) or subject_of(name), technologies_in(stems(title))
    when = f"when you work on “{title[:80]}”"
    if named:
        when = f"before you work with {' or '.join(each.name for each in named)}"
    elif subject:
        when = f"{subject.when} (“{titled[:80]}”)" if titled else subject.when
    useful = [each for each in found if not FILLER_HEADINGS.found(stems(each.title)) and len(each.title) <= 60]
    topics = [each.title.rstrip(".:?") for each in sorted(useful, key=lambda each: each.level)[:_MOST_TOPICS]]
    while len("; ".join(topics)) > _LONGEST:
        topics.pop()
    return f"{when}. It covers: {'; '.join(dict.fromkeys(topics))}" if topics else when
