from wikimem.config.text import text_hash
from wikimem.memory.header import BaseRef, Document, Header, SyncMetadata
from wikimem.mirror.plan.base import Evidence, Step
from wikimem.mirror.plan.undone import restore_changes

WIKI = "- Review first.\n- Deploy on Tuesday.\n- Use port 80.\n"


def mirror(base, body):
    return Document(Header(stamp=SyncMetadata(parts=(BaseRef("wiki:Rules", "1", text_hash(base), 3, 2),))), body)


def test_one_question_holds_the_doubts_of_two_merges_with_unknown_bases():
    once = f"- Ask in the old channel.\n{WIKI}"
    twice = f"{once}- Restart by hand.\n"
    steps = (
        Step(mirror(WIKI, twice), (mirror(WIKI, once), mirror("lost", f"{WIKI}- Restart by hand.\n")), True),
        Step(mirror(WIKI, once), (mirror(WIKI, WIKI), mirror("also lost", once)), True),
    )
    question = restore_changes(twice, WIKI, Evidence({text_hash(WIKI): WIKI}, steps=steps))
    assert (question.take("wiki"), question.take("local")) == (WIKI, twice)
