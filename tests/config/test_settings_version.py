import pytest

from wikimem.config.settings_file import parse
from wikimem.config.settings_version import with_needed_version

OLD = "version: 1  # ours\nblock_on: [gone, Review-Due]\n"
OLD += "sources:\n  w: {kind: folder, url: w}\nfiles:\n  a: {Max-Age: 1d}\n"


def test_settings_that_the_first_release_reads_keep_their_version():
    assert with_needed_version(OLD) == OLD
    assert with_needed_version("") == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sources:", "suggest: sections\nsources:"),
        ("url: w", "url: w, search: true"),
        ("Max-Age: 1d", "block_on: []"),
        ("files:", "defaults: {check_code: true}\nfiles:"),
        ("gone,", "code-drift,"),
    ],
)
def test_a_newer_setting_raises_the_version(old, new):
    text = OLD.replace(old, new)
    assert with_needed_version(text) == text.replace("version: 1", "version: 2")


def test_both_versions_are_read_alike():
    assert parse(OLD.replace("version: 1", "version: 2")) == parse(OLD)
