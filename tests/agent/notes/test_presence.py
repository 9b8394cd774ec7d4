import pytest

from wikimem.agent.notes.presence import may_have_notes


@pytest.mark.parametrize(
    "path", ["memory/2026-01-05.md", "memory/api/tasks.md", ".wikimem/team/kim/api/tasks.md", ".wikimem/tidy.json"]
)
def test_whatever_the_brief_may_tell_of_counts_as_notes(project, rules, path):
    assert not may_have_notes(project.open())

    (project.root / path).parent.mkdir(parents=True, exist_ok=True)
    (project.root / path).write_text("")

    assert may_have_notes(project.open())
