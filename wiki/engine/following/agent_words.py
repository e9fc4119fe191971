"""What the agent's reply asks of the customer. In other languages than English, any question mark counts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from wiki.engine.speech import spell_out

_READ = 1500  # characters from the end, where a reply puts its question
_ADDRESS = re.compile(r"https?://\S+")
_SENTENCE = re.compile(r"[^.!?\n。؟]+[.!?。؟]*")

_ITEM = r"[ \t]*(?:[-*•]|\d{1,2}[.)]) +"
# A line that leads in to a list, and the list's short items.
_A_LIST = re.compile(rf"([^\n]{{1,400}}[:?])\**[ \t]*((?:\n+{_ITEM}[^\n]{{1,120}}(?=\n|$))+)")
_AN_ITEM = re.compile(rf"\n{_ITEM}")
_NUMBERED = re.compile(r"^[ \t]*(\d{1,2})[.)] +(.+)", re.MULTILINE)

_A_COURTESY = re.compile(
    r"\b(?:any(?:thing| thing| one| other \w+| further \w+| more \w+) (?:else|more|i can|we can)|anything else"
    r"|any (?:other|more|further) questions?|(?:does|did) (?:that|this) (?:help|answer|work|make sense)"
    r"|(?:let me know|feel free|reach out|contact us)\b.*\b(?:if|should|any)\b|(?:what|how) else"
    r"|how (?:can|may) (?:i|we) (?:help|assist)|what can i (?:do|help)|how are you)\b"
)
_AN_OFFER = re.compile(
    r"^(?:\w+, )?(?:would you (?:also )?like|do you (?:also )?want|are you interested)\b"
    r"(?! (?:me|us) to\b)"
)
_A_REQUEST = re.compile(
    r"(?:^|\b(?:please|kindly|just|first|if you (?:can|could)|(?:can|could|would) you|need you to) )"
    r"(?:provide|send|share|give|tell|confirm|enter|type|verify|specify|describe|reply|attach|upload|let me know)\b"
    r"|\b(?:i|we) (?:will |would |just |first |also |still )*(?:need|require)"
    r"(?::| (?:your|the|an?|some|two|three|to (?:know|verify|confirm))\b)"
)
_A_REPORT = re.compile(
    r"\b(?:(?:i|we) (?:have )?(?:now |just |already |successfully )*(?!need\b)(?:\w{2,}ed|sent|paid|made|done)"
    r"|ha(?:s|ve) (?:now )?been (?:successfully )?\w+|is (?:now )?(?:done|complete|on its way))\b|^(?:all )?done\b"
)
# Looking is no deed: "I have checked, but I need the number" still waits for it.
_A_LOOK = re.compile(r"\b(?:(?:check|look|search|tri|not|notic|receiv|locat|review|verifi)ed|been waiting)\b")
_CLAUSE = re.compile(r"[,;:] (?:and |but |so )?| (?:and|but) (?=(?:i|we|your|the|it|that)\b)")
_A_KIND_WORD = re.compile(
    r"(?:oh |i am |we are |i would be |i will be )?(?:so |very |really |more than )?"
    r"(?:sorry|happy|glad|thanks?|apolog)"
    r"|(?:i|we) (?:do |completely |can |will |would )*(?:understand|apologi[sz]e"
    r"|(?:certainly |gladly )?(?:help|look|check))"
    r"|let (?:me|us) \w+|that (?:sounds|must be)\b"
    # Why it asks, and what it will do then.
    r"|(?:this|that|it) (?:is (?:just |only )?(?:for|to|so)|helps|will help)\b"
    r"|(?:to|once|as soon as|before|so that|for)\b"
    r"|(?:then )?(?:i|we) (?:can|will|would) (?!confirm|assure|guarantee|promise|tell|say|recommend|suggest|offer)"
    r"|(?:hi|hello|hey|good \w+|sure|of course|certainly|absolutely|ok|okay|got it|no problem|right|great|one moment)"
    r"(?: \w+)?[.!]*$|\w+[.!]*$(?<!done\.)(?<!ed\.)(?<!ed!)(?<!done!)"
)
_CAN_BE_ANSWERED_YES = re.compile(
    r"^(?:[^,]{1,60}, )?(?:so |and |but )?(?:(?:would|do) you (?:also )?(?:like|want|wish|need)(?: (?:me|us))?(?: to)?"
    r"|(?:shall|should|can|may) (?:i|we)|are you(?: (?:asking|calling|writing) about)?|(?:have|did|do) you"
    r"|is (?:it|this|that)(?: about)?|(?:is|are|has|was|does|did)(?= (?:the|your) )) (?P<matter>.+)"
)
_ONLY_CONFIRMS = re.compile(
    r"(?:\w+ ){0,5}(?:go ahead|proceed|do (?:that|so|it)|right|correct|ok|okay)"
    r"(?: with that| now)?$"
)
_LEADS_UP = re.compile(
    r".*?\b(?:i can|i will|we can|you(?: would like|'d like| want| wish) (?:me )?to) (?P<matter>.+)"
)
_ASKS_LEAVE = re.compile(r"\b(?:(?:shall|should) (?:i|we)|(?:like|want) (?:me|us) to|go ahead|proceed)\b")
# A yes to these raises nothing: it hands over a detail, tells of the past, or says that the trouble is over.
_RAISES_NOTHING = re.compile(
    r"^(?:have|get|ask|know|take|confirm) your\b|\b(?:before|ever|gone|stopped|resolved|fixed|better|eased)\b"
)
_ASKS_FOR_A_WISH = re.compile(
    r"\b(?:what|which)(?P<thing>(?: \w+){0,3}?) (?:would you like|do you (?:want|need|wish)|are you (?:trying|looking))"
    r"(?: (?:me|us))? to (?!do\b|know\b)(?P<deed>.+)"
)


@dataclass(frozen=True, slots=True)
class Asking:
    """What a reply leaves the customer to do."""

    awaits_answer: bool = False  # it asks for a detail, or for leave to act
    reports_a_deed: bool = False
    only_asks: bool = False  # all else that it says is courtesy
    proposal: str = ""  # what a yes would mean, in the customer's words: "cancel my plan"
    wish: str = ""  # what a short answer would complete: "change", after "What would you like to change?"
    asks_leave: bool = False  # "Shall I freeze it?"
    menu: Mapping[str, str] = field(default_factory=dict)  # the choices that it lists, by their numbers
    words: frozenset[str] = frozenset()  # of all that it asks


def read_asking(reply: str) -> Asking:
    ending = reply[-_READ:]  # cut first, or the cache would keep whole replies
    return _read_ending(ending, len(reply) <= _READ)


@lru_cache(maxsize=1024)
def _read_ending(ending: str, is_whole: bool) -> Asking:
    text = spell_out(_ADDRESS.sub("", ending))
    # Looking for a lead-in reads a long line 400 times.
    joined = _A_LIST.sub(_join_if_asked_for, text) if _AN_ITEM.search(text) else text
    sentences = [each.strip(" *_>#-") for each in _SENTENCE.findall(joined)]
    sentences = [each for each in sentences if each and not _A_COURTESY.search(each)]
    questions = [each[:300].rstrip("?؟!. ") for each in sentences if "?" in each or "؟" in each]
    statements = [each for each in sentences if "?" not in each and "؟" not in each]
    asks = any(not _AN_OFFER.match(each) or " or " in each for each in questions)
    last = questions[-1] if questions else ""
    requests = [each for each in statements if _A_REQUEST.search(each)]
    awaits_answer = asks or bool(requests)
    others = (clause for each in statements if each not in requests for clause in _CLAUSE.split(each))
    return Asking(
        awaits_answer=awaits_answer,
        only_asks=awaits_answer and is_whole and all(map(_A_KIND_WORD.match, others)),
        reports_a_deed=any(_A_REPORT.search(each) and not _A_LOOK.search(each) for each in statements),
        proposal=_proposal_in(last, statements),
        wish=_wish_in(last),
        asks_leave=bool(_ASKS_LEAVE.search(last)),
        menu=_menu_in(text) if awaits_answer else {},
        words=frozenset(re.findall(r"\w+", " ".join([*questions, *requests]))),
    )


def _join_if_asked_for(found: re.Match[str]) -> str:
    """A list of what is needed is part of the request, and says nothing of its own."""
    lead, items = found.groups()
    if not (lead.endswith("?") or _A_REQUEST.search(lead)) or "?" in items:
        return found[0]
    listed = re.sub(rf"(?m)^{_ITEM}|[.!\n]", " ", items)
    return f"{lead[:-1]}: {listed}{'?' if lead.endswith('?') else '.'}"


def _proposal_in(question: str, statements: list[str]) -> str:
    found = _CAN_BE_ANSWERED_YES.match(question)
    if statements and _ONLY_CONFIRMS.match(question):
        found = _LEADS_UP.match(statements[-1][:300].rstrip(".!"))
    if not found or " or " in question or _RAISES_NOTHING.search(found["matter"]):
        return ""
    return _as_the_customer(re.split(r",? (?:rather than|instead of) ", found["matter"])[0])


def _menu_in(text: str) -> dict[str, str]:
    return {number: _as_the_customer(choice.strip(" *_")) for number, choice in _NUMBERED.findall(text)}


def _wish_in(question: str) -> str:
    found = _ASKS_FOR_A_WISH.search(question)
    return _as_the_customer(found["deed"] + found["thing"]) if found else ""


def _as_the_customer(words: str) -> str:
    return re.sub(r"\byou\b", "me", re.sub(r"\byour\b", "my", words))
