import pytest

from support.overhead import overhead, tokens
from support.project import COMMAND

pytestmark = pytest.mark.slow


def test_a_start_costs_at_most_1400_tokens_before_any_memory(tmp_path):
    texts = overhead(COMMAND, tmp_path / "project")

    assert texts["tools"].count('"inputSchema"') == 10
    assert "## Owed" in texts["frame"]
    assert sum(map(tokens, texts.values())) <= 1400
