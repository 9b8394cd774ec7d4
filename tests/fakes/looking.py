"""Looks at a source as separate runs do."""

import json

from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, Wanted


def soon():
    return Deadline(30)


def again(name, known, **options):
    return Wanted(name, known._replace(memo=json.loads(json.dumps(dict(known.memo)))), id=known.id, **options)


def look(site, name, known=None, **options):
    wanted = again(name, known, **options) if known else Wanted(name, **options)
    ((_, answer),) = connect(site).look([wanted], soon())
    return answer


def look_at_all(site, names, known=None):
    return dict(connect(site).look([again(n, known[n]) if known else Wanted(n) for n in names], soon()))
