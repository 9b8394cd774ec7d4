import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wikimem.config.fences import blocks, without_blocks

CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> branch\n"
LINES = ["```", "````", "```sh", "``` a`b", "```  ", "~~~", "~~~~ `x`", "``", "text", ""]


@settings(derandomize=True)
@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=10))
def test_blocks_are_those_of_commonmark(lines):
    tokens = MarkdownIt().parse("\n".join(lines) + "\n")
    expected = [token.map for token in tokens if token.type == "fence"]
    assert [[start, min(end + 1, len(lines))] for _, start, end in blocks(lines)] == expected


@pytest.mark.parametrize(
    "block", ["- ```sh\n  ls\n  ```", "> ~~~\n> ls\n> ~~~", "```\n> ```\n```", "```\n    ```\n```", "```\n\t```\n```"]
)
def test_a_block_ends_only_at_its_own_fence(block):
    assert without_blocks(f"Before.\n{block}\nAfter.") == "Before.\n\n\n\nAfter."


@pytest.mark.parametrize(
    ("text", "exit_code"),
    [
        (f"````md\n```\n{CONFLICT}```\n````\n", 0),
        (f"~~~\n```\n{CONFLICT}~~~\n", 0),
        (f"````\n```\n````\n{CONFLICT}```\nls\n```\n", 1),
        (f"```\n{CONFLICT}", 1),
        (f"- Run:\n  ```\n{CONFLICT}  ```\n", 1),
    ],
    ids=["four backticks", "tildes", "between blocks", "unclosed", "in a list item"],
)
def test_conflict_markers_block_a_start_unless_a_fence_shows_them(project, text, exit_code):
    project.file("git").write(f"# Git\n\n{text}")
    assert project.run("brief", "--start").exit_code == exit_code
