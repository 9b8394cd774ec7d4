"""Small sites whose pages are easy to convert wrongly, read as a source reads them.

A case in pages.json has `files`, served over HTTP if `http`, and the `page` to read. Its text must match each pattern
of `want` and none of `never`. After `change`, [file, old, new], it must hold `new`.
"""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.looks import page
from support.servers import Loopback, Response
from wikimem.mirror.convert.gaps import gaps_in
from wikimem.mirror.convert.sections import section

CASES = json.loads(Path(__file__).with_name("pages.json").read_bytes())


@pytest.mark.parametrize("name", CASES)
def test_the_mirror_says_what_a_reader_sees(name, wiki, site):
    case = CASES[name]
    path, _, heading = case["page"].partition("#")
    for file, text in case["files"].items():
        wiki.put(file, text)
    with ExitStack() as stack:
        if case.get("http"):
            html = {"Content-Type": "text/html; charset=utf-8"}
            server = stack.enter_context(Loopback(lambda _: Response(200, (wiki.path / path).read_bytes(), html)))
            site = site._replace(kind="http", url=server.url + "/")
        found = page(site._replace(name="w"), path)
        if "change" in case:
            file, old, new = case["change"]
            wiki.put(file, case["files"][file].replace(old, new))
            found = page(site._replace(name="w"), path, found)
            assert new in found.text
            assert old not in found.text

    text = section(found.text, heading) if heading else found.text
    assert [pattern for pattern in case.get("want", ()) if not re.search(pattern, text, re.DOTALL)] == []
    assert [pattern for pattern in case.get("never", ()) if re.search(pattern, text, re.DOTALL)] == []
    assert len(gaps_in(text)) == case.get("gaps", 0)
