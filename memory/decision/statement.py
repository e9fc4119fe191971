"""A shallow reading of one fact: its words, names, values, subject and tense."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import groupby

from memory.decision import lexicon
from naturali.core.folding import normalize

_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    rf"""
      [{_IDEOGRAPH}]
    | https?://\S*\w | \w[\w.+-]{{0,63}}@[\w.-]*\w
    | (?:(?<!\w)[-–])?(?:(?<![\w.])\.)?\d+(?:[.,:/-]\d+)*[^\W{_IDEOGRAPH}]*
    | (?<!\w)[-–](?=[$€£¥₹]) | (?<=[A-Z])[-–](?![\w-])  # a minus sign, as in "-$50" and "O-"
    | n't\b | '(?:s|re|m|ve)\b
    | (?:(?!n't\b)[^\W{_IDEOGRAPH}])+
    | [^\s.,;:!'"()\[\]。、“”–—-]
    """,
    re.VERBOSE,
)
_CONTRACTIONS = {"cannot": "can not", "can't": "can not", "won't": "will not"}
_CONTRACTED = re.compile(rf"\b(?:{'|'.join(_CONTRACTIONS)})\b", re.IGNORECASE)
_ENDING = re.compile(r"(?<=\w{3})(?:(?<!s)s|es|(?<!e)ed|e)$")
_SHORT_SYLLABLE = re.compile("[^aeiou]+[aeiou][^aeiouwxy]")
# The modals are left out for Will and May.
_NEVER_A_NAME = (
    lexicon.ROLES
    | lexicon.PRONOUNS
    | lexicon.PREPOSITIONS
    | (lexicon.QUALIFIERS - lexicon.MODALS)
    | {"every", "each"}
)


class Kind(Enum):
    GLUE = auto()
    NEGATION = auto()
    WORD = auto()
    NAME = auto()
    VALUE = auto()  # a number, code, date, address or symbol


@dataclass(frozen=True)
class Token:
    index: int
    text: str
    kind: Kind
    lead: str  # the spaces and punctuation before it

    @cached_property
    def lower(self) -> str:
        return self.text.casefold()

    @cached_property
    def forms(self) -> frozenset[str]:
        """The word and what it may be an inflection of, for looking it up in a word class."""
        word = self.lower
        stems = [word.removesuffix(end) for end in ("s", "es", "d", "ed", "ing") if word.endswith(end)]
        return frozenset([word, *stems, re.sub("ie[sd]$", "y", word), re.sub("ing$", "e", word)])

    @cached_property
    def key(self) -> str:
        """Equal for two tokens that mean the same."""
        if self.kind is Kind.VALUE:
            return _normalise_value(self.text)
        if self.kind is Kind.NEGATION:
            return "not"
        if self.kind is Kind.WORD:
            return _stem(self.lower)
        return self.lower

    def among(self, words: frozenset[str]) -> bool:
        return self.kind is not Kind.NAME and not self.forms.isdisjoint(words)


Span = tuple[Token, ...]


def quote(span: Span) -> str:
    """Of tokens that stand together."""
    return f"“{text_of(span)}”"


def text_of(span: Span) -> str:
    written = "".join(token.lead + token.text for token in span)
    return " ".join(written.removeprefix(span[0].lead).split()) if span else ""


def keys(span: Span) -> tuple[str, ...]:
    return tuple(token.key for token in span)


@dataclass(frozen=True)
class Statement:
    text: str
    tokens: Span

    @cached_property
    def content(self) -> Span:
        return tuple(token for token in self.tokens if token.kind is not Kind.GLUE)

    @cached_property
    def claim(self) -> Span:
        """The content, whether it is affirmed or denied."""
        return tuple(token for token in self.content if token.kind is not Kind.NEGATION)

    @cached_property
    def negations(self) -> int:
        return len(self.content) - len(self.claim)

    @cached_property
    def is_past(self) -> bool:
        verbs = (token for token in self.tokens if token.kind is not Kind.NAME)
        for token in verbs:
            if token.lower in lexicon.PAST or re.fullmatch(r"\w+[^e]ed", token.lower):
                return True
            if token.lower in lexicon.COPULAS:
                return False
        return False

    @cached_property
    def names(self) -> list[Span]:
        runs = groupby(self.tokens, key=self._is_in_name)
        return [tuple(run) for is_name, run in runs if is_name]

    @cached_property
    def possessor(self) -> Span:
        """The X of "X's plan" or "the plan of X"."""
        for name in self.names:
            if self.word_at(name[-1].index + 1) == "'s" or self._follows_of(name):
                return name
        return ()

    @cached_property
    def subject(self) -> Span:
        """The name that the statement is about, if it has one."""
        if self.possessor or not self.names:
            return self.possessor
        first = self.names[0]
        is_titled = first[0].index == 1 and self.word_at(0) == "the" and self.is_verb_at(first[-1].index + 1)
        if first[0].index == 0 or is_titled:
            return first
        return ()

    @cached_property
    def actor(self) -> Span:
        """Whose doing it tells of: the "Ana" of "Ana admires Ben's work", or a "customer"."""
        start = 1 if self.word_at(0) == "the" else 0
        opening = next((name for name in self.names if name[0].index == start), ())
        if self.word_at(start) in lexicon.ROLES:
            opening = self.tokens[start : start + 1]
        if not opening:
            return ()
        following = opening[-1].index + 1
        if self.word_at(following) in ("'s", "") or "-" in self.tokens[following].lead:
            return ()
        is_adjective = start == 1 and opening[0].kind is Kind.NAME and not self.is_verb_at(following)
        return () if is_adjective else opening  # "The French team"

    @cached_property
    def opening_name(self) -> Span:
        """The "Ana" of "Ana admires Ben" and of "Ana's advice helped Ben"."""
        if self.possessor and self.possessor[0].index == 0:
            return self.possessor
        return tuple(token for token in self.actor if token.kind is Kind.NAME)

    @cached_property
    def substance(self) -> Span:
        """The claim, without its actor and the words that any rewording may change."""
        small = lexicon.PREPOSITIONS | lexicon.PRONOUNS | lexicon.ROLES | lexicon.INTENSIFIERS
        words = (token for token in self.claim if token not in self.actor and token.lower not in small)
        return tuple(token for token in words if not self._is_light(token))

    @cached_property
    def verb(self) -> Token | None:
        """What the actor does or is: "admires" in "Ana really admires Ben", "proud" in "Ana is proud"."""
        words = (token for token in self.claim if token.kind is Kind.WORD and token not in self.actor)
        skipped = lexicon.REPORTING | lexicon.PRONOUNS
        verb = next((t for t in words if not t.lower.endswith("ly") and not t.among(skipped)), None)
        if not (verb and self.actor) or self.word_at(verb.index - 1) in lexicon.ARTICLES | {"'s"}:
            return None
        return verb

    @cached_property
    def is_episode(self) -> bool:
        """It tells of something that its actor did or is doing, and could do again."""
        verb = self.verb
        if verb is None or verb.among(lexicon.SETTLING):
            return False
        before = {token.lower for token in self.tokens[: verb.index]}
        if verb.lower.endswith("ing"):
            return "work" not in verb.forms or self.word_at(verb.index + 1) == "on"
        if before & lexicon.COPULAS:
            return "been" in before and verb.lower == "to"  # "has been to Peru", but not "was born in Peru"
        return self.is_past and self.word_at(verb.index + 1) != "by"

    @cached_property
    def copula(self) -> int | None:
        return next((token.index for token in self.tokens if token.lower in lexicon.COPULAS), None)

    def word_at(self, index: int) -> str:
        if 0 <= index < len(self.tokens):
            return self.tokens[index].lower
        return ""

    def around(self, span: Span) -> Span:
        """From its first token to its last, with what a reader takes for part of them, as "$" or "n't"."""
        start, end = span[0].index, span[-1].index + 1
        if start and not self.tokens[start].lead:
            start -= 1
        if end < len(self.tokens) and not self.tokens[end].lead:
            end += 1
        return self.tokens[start:end]

    def is_verb_at(self, index: int) -> bool:
        return _looks_like_verb(self.word_at(index))

    def mentions(self, span: Span) -> bool:
        return {token.lower for token in span} <= {token.lower for token in self.tokens}

    def _is_light(self, token: Token) -> bool:
        means_is = "work" in token.forms and self.word_at(token.index + 1) == "as"
        return means_is or token.among(lexicon.LIGHT) or token.among(lexicon.REPORTING)

    def _follows_of(self, name: Span) -> bool:
        """As in "the plan of Acme", but not in "a fan of Acme"."""
        before = [token.lower for token in self.tokens[: name[0].index]]
        is_after_of = before[-1:] == ["of"] or before[-2:] == ["of", "the"]
        return is_after_of and {"a", "an"}.isdisjoint(before[-3:])

    def _is_in_name(self, token: Token) -> bool:
        if token.lower not in lexicon.NAME_LINKS or not 0 < token.index < len(self.tokens) - 1:
            return token.kind is Kind.NAME
        return all(self.tokens[token.index + side].kind is Kind.NAME for side in (-1, 1))


@lru_cache(maxsize=2048)
def read(text: str) -> Statement:
    plain = normalize("NFKC", text).replace("’", "'")
    plain = _CONTRACTED.sub(lambda found: _CONTRACTIONS[found[0].casefold()], plain)
    words, leads = _TOKEN.findall(plain), _TOKEN.split(plain)
    tokens = (Token(at, word, _classify(words, at, plain), leads[at]) for at, word in enumerate(words))
    return Statement(text, tuple(tokens))


def _classify(words: list[str], index: int, text: str) -> Kind:
    word, lower = words[index], words[index].casefold()
    is_letter_label = word == "A" and index > 0  # "plan A", "vitamin A"
    if lower in lexicon.NEGATIONS:
        return Kind.NEGATION
    if (lower in lexicon.GLUE or lower in lexicon.FILLERS) and not is_letter_label:
        return Kind.GLUE
    if not word.isalpha() or lower in lexicon.NUMBER_WORDS or (lower in lexicon.CALENDAR and word != lower):
        return Kind.VALUE
    if word != word.lower() and (index > 0 or _opens_with_name(words, text)):
        return Kind.NAME
    return Kind.WORD


def _looks_like_verb(word: str) -> bool:
    known = (lexicon.COPULAS, lexicon.HAVE, lexicon.MODALS, lexicon.PAST, lexicon.NEGATIONS, lexicon.FILLERS)
    return word.endswith(("s", "ed")) or any(word in words for words in known)


def _opens_with_name(words: list[str], text: str) -> bool:
    """A first word is capitalised anyway, so what follows it must show that it is a name."""
    first = words[0].casefold()
    second, third = [*words[1:3], "", ""][:2]
    if first in _NEVER_A_NAME:
        return False
    if second in lexicon.COPULAS | lexicon.HAVE | lexicon.PAST | {"'s"} or text.startswith(f"{words[0]},"):
        return True
    if re.search(r"[^aeious]s$|[^e]e[sd]$", first):  # a verb's ending: "Prefers Visa", but "James likes Ana"
        has_object = third[:1].isupper() or third in lexicon.ARTICLES | {"his", "her", "their"}
        return (
            second.islower()
            and second.endswith(("s", "ed"))
            and second not in lexicon.PREPOSITIONS
            and has_object
        )
    if second.endswith("ly") or (second == "and" and third[:1].isupper()):
        return first not in lexicon.PAST
    return second[:1].isupper() or second in lexicon.NAME_LINKS or _looks_like_verb(second)


def _stem(word: str) -> str:
    """Plurals and verb endings only: a full stemmer would make one word of "employer" and "employed"."""
    for form in (word, word.removesuffix("s")):
        if form in lexicon.synonyms():
            word = lexicon.synonyms()[form]
            break
    stem = _ENDING.sub("", word)
    has_silent_e = word.startswith(f"{stem}e") and _SHORT_SYLLABLE.fullmatch(stem)  # "plane" is no "plan"
    return f"{stem}e" if has_silent_e else stem


def _normalise_value(text: str) -> str:
    if text.isalpha():
        return lexicon.NUMBER_WORDS.get(text.casefold(), text.casefold())
    if "@" in text:  # an email address
        return text.casefold()
    return text
