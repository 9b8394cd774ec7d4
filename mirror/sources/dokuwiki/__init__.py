"""DokuWiki, with the converter and the push dialect for its markup."""
