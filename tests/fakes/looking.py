"""Looks that also pass on the id from the last one, as the sync engine's do."""

from support.looks import soon, stored
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Wanted


def again(name, known, **options):
    return Wanted(name, stored(known), id=known.id, **options)


def look(site, name, known=None, **options):
    wanted = again(name, known, **options) if known else Wanted(name, **options)
    ((_, answer),) = connect(site).look([wanted], soon())
    return answer


def look_at_all(site, names, known=None):
    return dict(connect(site).look([again(n, known[n]) if known else Wanted(n) for n in names], soon()))
