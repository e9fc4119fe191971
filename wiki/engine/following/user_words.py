"""What a customer's message does: answers, raises something of its own, or drops the matter. English only."""

import re
from dataclasses import dataclass
from functools import lru_cache

from wiki.engine.consent.reading import is_clear_yes
from wiki.engine.following.agent_words import Asking
from wiki.engine.speech import Clause, read_clauses, spell_out

_READ = 2000  # characters
_SHORT = 8  # words

_LEAD = r"(?:(?:and|but|so|also|ok|okay|then|now|just|please|hi|hello|hey|yes|no|well|actually|thanks) ){0,4}"
_A_WISH = re.compile(
    r"\b(?:i|we) (?:also |just |still |really )?(?:want|need|would like|wish|wanna|am looking)\b"
)
_A_WISH_TO_ACT = re.compile(rf"{_A_WISH.pattern} to\b")
_A_COMMAND = re.compile(
    rf"{_LEAD}(?:please \w+|(?:tell|show|give|help|send|get|find) (?:me|us)|\w+ (?:my|our) (?!name\b)\w+$)"
)
_A_QUESTION_WORD = re.compile(rf"{_LEAD}(?:what|when|where|why|who|which|how)\b")
_DROPS_IT = re.compile(
    rf"{_LEAD}(?:(?:thank you|no thanks?) )?(?:(?:never ?mind|forget)(?: about)?(?: it| that)?(?: then)?$"
    r"|(?:good ?)?bye\b|(?:i |we )?(?:have |just )*found it\b"
    r"|that (?:is|will be) (?:all|everything)$|nothing (?:else|more)$"
    r"|(?:a |an |on a )?(?:different|unrelated|separate) (?:question|matter|note|topic))"
)
_DECLINES = re.compile(r"\W*(?:no|nope|not (?:now|yet)|(?:please )?do not|leave it|i would rather not)\b")
_OPENS_WITH_YES = re.compile(r"\W*(?:yes|yeah|yep)\b(?!.*(?:\b(?:but|not|no|if)\b|\?))")
_ADDS = re.compile(r"\b(?:also|as well|by the way|btw|meanwhile|while (?:you|we|i))\b")
_REFERS_BACK = re.compile(
    r"\b(?:it|that|this|they|them|those|these|same|(?:new|old|other|first|second|last) ones?)\b"
    r"(?! (?:is )?(?:possible|time|morning|afternoon|evening|week|weekend|month|year))"
)
_STATES_A_DETAIL = re.compile(r"\d|@|^(?:my|the|our|it|this|i am) (?:\w+ ){0,3}?(?:is|are)? ?(?:\S+ ?){1,3}$")
_SAYS_NO = re.compile(r"\b(?:no|not|nope|nothing|none|neither|never)\b")
_EMPTY_WORD = re.compile(
    "a|about|actually|again|also|am|an|and|any|are|be|but|can|could|did|do|does|find|for|from|get|give|go|have|hello"
    "|help|here|hey|hi|how|i|in|is|just|know|like|long|me|mean|much|my|need|next|no|not|now|of|ok|okay|on|or|our"
    "|please|see|shall|should|so|sorry|take|tell|thank|thanks|the|then|there|to|us|wait|want|was|we|well|what|when"
    "|where|which|who|why|will|with|would|yes|you|your"
)


@dataclass(frozen=True, slots=True)
class Saying:
    drops_the_matter: bool  # "never mind", "that is all"
    asks: bool  # a question, a command, or a wish to do something
    wishes: bool  # "I need a window seat", which may as well be an answer
    tells: bool  # a sentence of some length that is no mere detail
    adds: bool  # it says more than its request, or adds that to what went before
    declines: bool
    refers_back: bool
    own_words: frozenset[str]  # those of its request that are about something


def read_saying(message: str) -> Saying:
    return _read_opening(message[:_READ])  # cut first, or the cache would keep whole messages


@lru_cache(maxsize=1024)
def _read_opening(opening: str) -> Saying:
    text = spell_out(opening)
    clauses = read_clauses(text)
    requests = [each for each in clauses if _asks(each) or _A_WISH.search(each.text)]
    first = clauses.index(requests[0]) if requests else 0
    before, matter = (" ".join(each.text for each in some) for some in (clauses[:first], clauses[first:]))
    return Saying(
        drops_the_matter=any(_DROPS_IT.match(each.text) for each in clauses),
        asks=any(map(_asks, requests)),
        wishes=bool(requests),
        tells=any(len(each.text.split()) >= 4 and not _STATES_A_DETAIL.search(each.text) for each in clauses),
        adds=bool(_own_words(before) or _ADDS.search(text)),
        refers_back=bool(_REFERS_BACK.search(matter)),
        declines=bool(_DECLINES.match(text)),
        own_words=frozenset(_own_words(matter)),
    )


def spelt_out_answer(asking: Asking, message: str) -> str:
    """A short reply with what it answers: "yes" to "Shall I cancel your plan?" is "cancel my plan". Else empty."""
    if choice := asking.menu.get(message.strip(" .)#")):
        return choice
    if not (asking.proposal or asking.wish) or not 0 < len(message.split(maxsplit=_SHORT)) <= _SHORT:
        return ""
    if asking.wish:
        saying = read_saying(message)
        is_an_answer = not (saying.asks or saying.drops_the_matter or _SAYS_NO.search(spell_out(message)))
        return f"{asking.wish} {message}" if is_an_answer else ""
    return asking.proposal if is_clear_yes(message) or _OPENS_WITH_YES.match(spell_out(message)) else ""


def is_a_bare_yes(message: str) -> bool:
    """It means nothing without its question."""
    words = _own_words(spell_out(message[:_READ]))
    return len(words) <= 1 and len(message.split(maxsplit=_SHORT)) <= _SHORT and is_clear_yes(message)


def _asks(clause: Clause) -> bool:
    text = clause.text
    return clause.asked or bool(
        _A_QUESTION_WORD.match(text) or _A_COMMAND.match(text) or _A_WISH_TO_ACT.search(text)
    )


def _own_words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if not _EMPTY_WORD.fullmatch(word)]
