"""Find a stored answer to what the agent is about to ask a person. In doubt, find none."""

import re
from collections.abc import Sequence

from ...config.fences import without_blocks
from ...memory.disk import Busy
from ...mirror.workspace import Workspace
from .corpus import Corpus
from .finding import Hit, best
from .index import Index, ignore, with_index
from .rows import without_bookkeeping
from .terms import query_terms, terms

_BUDGET = 2
"""Seconds for catching up with the files. An index that needs longer gets further at the next call."""
_RARE = 3
"""A question of one word is answered only if at most this many passages have it, or the message says which."""

_QUOTED = r"(?m)^[ \t]*>.*"
_SENTENCE_END = r"(?<=[.!?])[*_\"”»)]*\s+|(?<=[。？！])|\n+"
_OPENING = r"(?:^\W*|[,;:—–] *|\b(?:please|just|kindly|now|and|or|so|then|пожалуйста|просто|и|или) )"
_REQUEST = (
    rf"{_OPENING}(?:(?:send|give|tell|show|remind|point|get) (?:me|us)|let (?:me|us) know"
    r"|(?:при|от|вы)шли(?:те)?|(?:под)?скажи(?:те)?|скинь(?:те)?|дай(?:те)?|напомни(?:те)?|уточни(?:те)?"
    r"|сообщи(?:те)?|укажи(?:те)?|назови(?:те)?|напиши(?:те)? мне|отправь(?:те)? мне)\b"
    r"|(?:^\W*|\bplease,? )(?:provide|share|paste|specify|confirm|clarify|supply)\b|\bplease,? send\b"
    r"|\bI(?:['’]ll| will| still| just)? need (?:you to (?:send|give|tell|provide|share|confirm)|to know)\b"
    r"|\bмне нужно знать\b"
)
_COURTESY = (
    r"\b(?:(?:would you like|do you want|want) me to|would you like|shall (?:i|we)|anything else|let (?:me|us) know if"
    r"|tell me if|if you(?:['’]d)? (?:want|like|need|prefer)|(?:sounds?|looks?) (?:good|right|ok)|makes? sense"
    r"|хотите|хочешь|что-(?:то|нибудь) ещ[её]|дай(?:те)? знать, если|если (?:нужно|надо))\b"
)
_NOT_IN_MEMORY = (
    r"^\W*(?:can|could|would|will) you (?!.*\b(?:tell|send|give|remind|share|provide|confirm|clarify|know|point)\b)"
    r"|\b(?:output|traceback|stack trace|screenshot|вывод|скриншот)\b|\bthe (?:\w+ )?(?:error|logs?)(?: \w+)?\W*$"
    r"|\b(?:do|did|are) you (?:see|get|prefer|think|mean|want)(?:ing|ting)?\b"
)
"""Asks for an action, an opinion, or what is on the person's screen."""
_OPEN_WORK = r"(?i)> (?:plan|for tomorrow|next steps)$"
_VALUE = r"`|://|/\w|\w@\w|\d"
_PERMISSION = r"\W*(?:(?:should|can|may) (?:i|we)|ok(?:ay)? to|ready to|можно)\b"
_PURPOSE = r"\b(?:so (?:that )?(?:i|we)|and (?:i|we)(?:['’]ll| will| can)|because|чтобы|и я)\b.*"
_UNSPACED_FILLER = "请问|是?(?:什么|多少|谁)|在?哪[里个儿]?|[吗呢]|は?(?:何|どこ|いつ|誰)?ですか"
_FILLER = """
    actually again call called correct currently exact exactly find get go here just keep kept kindly know like listen
    live located long many much often need now please provide put remind right run send set share stored supposed sure
    tell thanks use используется использовать используем лежит лежат находится найти нужен нужно пожалуйста работает
    сейчас слушает точно хранится можете можешь подсказать прислать
"""


def questions_in(message: str) -> list[str]:
    """What the end of a message asks of a person, by question mark or by request. Offers and courtesies ask nothing."""
    prose = re.sub(_QUOTED, "", without_blocks(message[-20_000:]))
    asked: list[str] = []
    for sentence in [piece.strip() for piece in re.split(_SENTENCE_END, prose) if piece and piece.strip()][-12:]:
        if len(sentence) > 600 or re.search(f"{_COURTESY}|{_NOT_IN_MEMORY}", sentence, re.IGNORECASE):
            continue
        if request := re.search(_REQUEST, sentence, re.IGNORECASE):
            asked.append(re.sub(_PURPOSE, "", sentence[request.end() :], flags=re.IGNORECASE).strip())
        elif sentence.rstrip("*_!)").endswith(("?", "？")):
            asked.append(re.sub(_PURPOSE, "", re.split(r"[:;—–] ", sentence)[-1], flags=re.IGNORECASE).strip())
    return asked


def answer_for(workspace: Workspace, message: str) -> Hit | None:
    """A strong, current hit for what the message asks. By words alone: a hook never loads or fetches a model."""
    asked = questions_in(message)
    if not asked:
        return None
    filler = frozenset(terms(_FILLER))
    about = query_terms(message[-400:], ignoring=filler)

    def work(index: Index) -> Hit | None:
        corpus = Corpus(workspace)
        if not index.update(corpus, seconds=_BUDGET, tell=ignore, progress=ignore):
            return None
        for question in reversed(asked):
            wanted = query_terms(re.sub(_UNSPACED_FILLER, " ", question), ignoring=filler)
            if not wanted or (len(wanted) < 3 and re.match(_PERMISSION, question, re.IGNORECASE)):
                continue
            context = [term for term in about if term not in wanted] if len(wanted) == 1 else []
            scores = index.ranked([*wanted, *context], 30)
            vague = len(wanted) == 1 and index.is_in_more_than(_RARE, wanted[0])
            for hit in best(index, corpus, scores, 50, varied=False):
                if _settles(hit, wanted) and not (vague and set(context).isdisjoint(terms(hit.text))):
                    return hit
        return None

    try:
        return with_index(workspace, work, wait=1)
    except Busy:
        return None


def _settles(hit: Hit, wanted: Sequence[str]) -> bool:
    """Return whether the hit answers the question: it is current, has its words, and adds to them.

    A long question may miss one word, but not its first or last, where the thing that is asked for stands.
    """
    said = without_bookkeeping(hit.text)
    own = set(terms(said))
    absent = set(wanted) - own - set(terms(hit.heading))
    covered = not absent or (len(wanted) >= 4 and len(absent) == 1 and absent.isdisjoint((wanted[0], wanted[-1])))
    is_open = re.search(r"(?i)[?？]\W*$|\b(?:TBD|TODO|unknown|waiting (?:for|on)|find out)\b|^\[ \]", said)
    is_open = is_open or re.search(_OPEN_WORK, hit.heading) or hit.path.endswith(("/tasks.md", "/waiting.md"))
    adds = set(query_terms(said)) - set(wanted)
    if len(wanted) == 1 and not re.search(f"{_VALUE}|(?i:\\b(?:is|are)\\b) (?:at|in|on)\\b", said):
        return False  # One word in common is chance, unless the text gives a value for it.
    return covered and bool(adds) and _together(terms(said), wanted) and not (hit.stale or is_open)


def _together(said: Sequence[str], wanted: Sequence[str]) -> bool:
    """Return whether the wanted words stand close together. Scattered ones match by chance."""
    present, reach = set(said).intersection(wanted), 3 * len(wanted) + 2
    return bool(present) and any(
        present.issubset(said[n : n + reach]) for n, term in enumerate(said) if term in present
    )
