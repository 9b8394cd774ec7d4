"""MediaWiki, with its converter and the push dialect for wikitext."""
