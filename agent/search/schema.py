"""The layout of the search index. The prompt hook reads the index too, so this module imports little."""

import zlib

from .terms import stemmer_version

FILE_NAME = "search.db"

FORMAT = 7
"""Raise this whenever the same text would be indexed differently."""

SCHEMA = """
    CREATE TABLE texts (
        name TEXT PRIMARY KEY, stamp TEXT, hash TEXT,
        copy TEXT,                      -- The source whose offline copy holds it, or ''.
        is_wiki INTEGER, title TEXT, owner TEXT, changed_at REAL, withdrawn INTEGER
    ) WITHOUT ROWID;
    CREATE INDEX texts_by_copy ON texts (copy, stamp);
    CREATE TABLE copies (source TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
    CREATE TABLE totals (texts INTEGER, sections INTEGER, passages INTEGER, terms INTEGER);
    INSERT INTO totals VALUES (0, 0, 0, 0);

    -- The first four columns hold terms between spaces. `body` and `links` have a line for each passage.
    CREATE TABLE sections (
        id INTEGER PRIMARY KEY, title TEXT, head TEXT, body TEXT, links TEXT,
        name TEXT, first_passage INTEGER, length INTEGER
    );
    CREATE INDEX sections_by_name ON sections (name);
    CREATE VIRTUAL TABLE words USING fts5 (
        title, head, body, links, content = sections, content_rowid = id, tokenize = ascii
    );
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row);

    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, name TEXT, line INTEGER, text TEXT, heading TEXT,
        closed INTEGER, owner TEXT, entry TEXT, gist TEXT
    );
    CREATE INDEX passages_by_name ON passages (name);
    CREATE TABLE replaced (name TEXT, entry TEXT, PRIMARY KEY (name, entry)) WITHOUT ROWID;
    CREATE INDEX replaced_by_entry ON replaced (entry);

    -- For search by meaning. A page of an offline copy has one gist, its summary, on its first passage.
    CREATE INDEX passages_with_gist ON passages (id, name, gist) WHERE gist IS NOT NULL;
    CREATE TABLE summaries (name TEXT PRIMARY KEY, text TEXT);
    CREATE TABLE vectors (model TEXT, gist TEXT, vector BLOB, PRIMARY KEY (model, gist));

    -- For the prompt hook: the Markdown of each wiki section, and until when a text or a whole copy may be quoted.
    CREATE TABLE quotes (section INTEGER PRIMARY KEY, path TEXT, heading TEXT, markdown TEXT);
    CREATE TABLE quotable (name TEXT PRIMARY KEY, until REAL, owner TEXT, changed_at REAL) WITHOUT ROWID;
"""


def version() -> int:
    """Return the `user_version` of an index that this release can read."""
    return zlib.crc32(f"{FORMAT} {stemmer_version()}".encode()) >> 1
