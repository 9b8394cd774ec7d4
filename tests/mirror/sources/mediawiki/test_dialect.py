"""The wikitext scanner alone. What a real MediaWiki makes of an edit is tested with the source."""

from hypothesis import given
from hypothesis import strategies as st

from wikimem.mirror.sources.mediawiki.dialect import Wikitext

SCRAPS = "{{ }} {{{ }}} [[ ]] [ ] | || ! {| |} |- = == '' * # <!-- --> <nowiki> </nowiki> <ref> <br> &amp; File: word"


@given(st.lists(st.sampled_from([*SCRAPS.split(), "https://a.org", " ", "\n"]), max_size=30).map("".join))
def test_any_wikitext_is_scanned_into_ordered_spans_inside_it(source):
    edges = [edge for span in Wikitext("https://w.example/wiki/$1").scan(source) for edge in (span.start, span.end)]
    assert [0, *edges, len(source)] == sorted([0, *edges, len(source)])
