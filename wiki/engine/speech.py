"""A customer's message as clauses, each either said or asked."""

import re
from dataclasses import dataclass

from naturali.core.folding import fold

_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        r"(?<=\w)[`ʼ](?=\w)": "'",
        r"\b(?:can'?t|cannot)\b": "can not",
        r"\bwon'?t\b": "will not",
        r"\b(do|does|did|is|are|was|were|has|have|had|would|should|could|must|need|ai)n'?t\b": r"\1 not",
        r"\b(it|that|what|there|here|everything|how|where|who)'?s\b": r"\1 is",
        r"\bi'?m\b": "i am",
        r"\b(i|we|that|it)'d\b": r"\1 would",
        r"\b(i|we|you)'?ve\b": r"\1 have",
        r"\b(i|we|you|that|it)'ll\b": r"\1 will",
        r"\b(we|you|they|those)'re\b": r"\1 are",
        r"\blet'?s\b": "let us",
        r"\b(?:pls|plz)\b": "please",
        r"\bu\b": "you",
    }.items()
]
_SENTENCE = re.compile(r"([^.!?;\n。؟]+)([.!?;\n。؟]*)")
_PAUSE = re.compile(r"[,()—–、،¿¡]|:(?!\d)| - |--| (?=(?:but|because)\b)")
_AUXILIARY = r"(?:am|is|are|was|were|does|did|has|can|could|will|would|should|shall|may|must)"
_SUBJECT = r"(?:i|you|we|it|they|he|she|that|this|there|these|those|my|your|our|the|everything)"
_QUESTION = re.compile(
    r"(?:(?:and|but|so|also|ok|okay|then|now|just|please) ){0,4}"
    rf"(?:{_AUXILIARY} (?:not )?{_SUBJECT}|(?:do|have) (?:not )?(?:i|you|we|they)"
    rf"|(?:what|when|where|why|who|which|how)(?: \w+){{0,2}}? (?:{_AUXILIARY}|do|have) {_SUBJECT}"
    r"|what (?:is|are|if|about|happens)|how (?:much|many|long|about|to)|why(?! not$))\b"
)


@dataclass(frozen=True, slots=True)
class Clause:
    text: str  # folded, with contractions written out
    sentence: int  # its number in the message
    asked: bool


def spell_out(text: str) -> str:
    """One spelling for "Don’t", "dont" and "do not"."""
    text = fold(text.replace("´", "'"))
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    return text


def read_clauses(text: str) -> list[Clause]:
    """`text` is spelt out already."""
    clauses = []
    for number, (sentence, end) in enumerate(_SENTENCE.findall(text)):
        parts = [" ".join(part.split()) for part in _PAUSE.split(sentence) if part.strip()]
        is_marked = "?" in end or "؟" in end or sentence.endswith("吗")
        start = _start_of_question(parts, marked=is_marked)
        clauses += [Clause(part, number, at >= start) for at, part in enumerate(parts)]
    return clauses


def _start_of_question(parts: list[str], *, marked: bool) -> int:
    """ "Yes, can you hurry?" says yes before it asks. "It is confirmed, right?" asks throughout."""
    for at, part in enumerate(parts):
        if _QUESTION.match(part):
            return at
    return 0 if marked else len(parts)
