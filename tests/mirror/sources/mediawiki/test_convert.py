from wikimem.mirror.sources.mediawiki.convert import rendered_to_markdown


def test_a_bare_external_link_reads_the_same_from_both_parsers():
    legacy = '<p>See <a rel="nofollow" class="external autonumber" href="https://example.org">[1]</a>.</p>'
    parsoid = '<p>See <a rel="mw:ExtLink nofollow" href="https://example.org" class="external autonumber"></a>.</p>'

    texts = {rendered_to_markdown(html, url="https://w.example/A", article_path="/$1") for html in (legacy, parsoid)}

    assert texts == {"See [[1]](https://example.org).\n"}
