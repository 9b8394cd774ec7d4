import pytest

from wikimem.mirror.convert.sections import first_sentence, headings, outline, replace_section, section, title_of

PAGE = """\
# Runbook

Owner: dana

How we run it, e.g. on call. More.

## Deploy & *roll back*

Read [the guide][Guide] first.[^1]

```sh
# not a heading
```

### Ports {#net}

- Use 80.

Ключи
-----

See [other].

## Ports

Again.

[guide]: https://example.org/guide
[other]: https://example.org/other
[^1]: A note
    that goes on.
"""


def test_headings_span_their_subsections():
    assert [(h.level, h.title, h.start, h.end) for h in headings(PAGE)] == [
        (1, "Runbook", 0, 31),
        (2, "Deploy & roll back", 6, 18),
        (3, "Ports", 14, 18),
        (2, "Ключи", 18, 23),
        (2, "Ports", 23, 31),
    ]
    assert title_of(PAGE) == "Runbook"
    assert title_of("## Part\n\n- item\n---\n") is None


@pytest.mark.parametrize("name", ["Deploy & roll back", "deploy--roll-back", "Deploy_%26_roll_back"])
def test_a_section_brings_the_definitions_that_it_uses(name):
    cut = section(PAGE, name)
    assert cut.startswith("## Deploy")
    assert cut.endswith("- Use 80.\n\n[guide]: https://example.org/guide\n[^1]: A note\n    that goes on.\n")


def test_anchors_tell_equal_titles_apart():
    assert section(PAGE, "net") == section(PAGE, "ports") == "### Ports {#net}\n\n- Use 80.\n"
    assert section(PAGE, "ports-1") == section(PAGE, "Ports_2") == PAGE[PAGE.index("## Ports\n") :]
    assert section(PAGE, "not a heading") is None


@pytest.mark.parametrize(
    ("old", "new"), [("Use 80", "Use 81"), ("org/guide", "org/manual"), ("first.", "first.\n\nNew.")]
)
def test_an_edit_to_a_section_lands_in_its_place(old, new):
    edited = section(PAGE, "Deploy & roll back").replace(old, new)
    assert replace_section(PAGE, "Deploy & roll back", edited) == PAGE.replace(old, new)


def test_a_definition_dropped_from_a_section_stays_for_the_rest_of_the_page():
    assert replace_section(PAGE, "Ключи", "Ключи\n-----\n\nNone.\n") == PAGE.replace("See [other].", "None.")


def test_an_outline_fits_its_room():
    assert outline(PAGE, max_lines=20).splitlines()[:6] == [
        "# Runbook",
        "",
        "How we run it, e.g. on call.",
        "",
        "- Deploy & roll back: Read the guide first.",
        "  - Ports: Use 80.",
    ]
    assert outline(PAGE, max_lines=6).endswith("first.\n- ... and 2 more sections\n")


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("# T\n\n_[Back](../)_\n\nUse **port** 80 and\n`snake_case`. Then rest.", "Use port 80 and snake_case."),
        ("Load `@docs/a.md` now.", "Load `@docs/a.md` now."),
        ("Keep `__init__` and `*.md` files.", "Keep __init__ and *.md files."),
        ("| a |\n|---|\n\n```\ncode\n```", ""),
    ],
)
def test_the_first_sentence_is_prose(text, sentence):
    assert first_sentence(text) == sentence
