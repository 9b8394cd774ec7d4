"""Which heading the anchor of a pasted address means. Only the page's text can tell."""

import re
import unicodedata

from ..pages import Page
from .sections import Heading, find_heading, headings, slug

_CYRILLIC = "a,b,v,g,d,e,zh,z,i,j,k,l,m,n,o,p,r,s,t,u,f,h,c,ch,sh,sh,u,y,,e,yu,ya"
_IN_ASCII = str.maketrans(
    dict(zip("абвгдежзийклмнопрстуфхцчшщъыьэюя", _CYRILLIC.split(","), strict=True))
    | {"ё": "yo", "є": "ye", "і": "i", "ї": "yi", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "dj", "ı": "i"}
    | {"&": "and", "|": "or", "<": "less", ">": "greater", "%": "percent", "$": "dollar", "€": "euro", "£": "pound"}
)


def section_at(anchor: str, page: Page) -> str:
    """Return a section name that `find_heading` resolves to the anchor's heading, or else the anchor itself.

    Confluence writes `Heading-text` or `PageTitle-Headingtext`, and numbers repeats as `.1`. Outline transliterates.
    """
    found = headings(page.text)
    whole = any(heading.title.replace(" ", "-") == anchor for heading in found)
    cuts = (dash.end() for dash in re.finditer("-", anchor[:500]) if not whole)
    below_title = [anchor[cut:] for cut in cuts if slug(anchor[:cut].removeprefix("id-")) == slug(page.title)]
    for name in (*below_title, anchor):
        if heading := find_heading(page.text, name):
            return anchor if name == anchor else _name_of(heading, found)
        base, number = (repeat[1], int(repeat[2])) if (repeat := re.fullmatch(r"(.+)[.-](\d{1,3})", name)) else ("", 0)
        for wanted, index in ((slug(name), 0), (slug(base), number)):
            same = [each for each in found if wanted and wanted in (slug(each.title), _transliterated(each.title))]
            if index < len(same):
                return _name_of(same[index], found)
    return anchor


def _name_of(heading: Heading, found: list[Heading]) -> str:
    earlier = [each for each in found if slug(each.title) == slug(heading.title)].index(heading)
    return f"{heading.title}-{earlier}" if earlier else heading.title


def _transliterated(title: str) -> str:
    return slug(unicodedata.normalize("NFKD", title.casefold().translate(_IN_ASCII)))
