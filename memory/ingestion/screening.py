"""What is not kept, whatever a model or a handler answers."""

import re

from memory.decision import lexicon
from memory.decision.statement import read
from naturali.core.errors import Invalid
from naturali.core.folding import normalize
from naturali.masking.kinds import CARD, KEY, PASSWORD, SECURITY_CODE, STAND_IN, default_kinds
from naturali.masking.masker import Masker

CREDENTIAL = "It holds a password, key or card number."
ECHO = "Only the assistant said it."
JUNK = "It is not a fact about the user."

_ABOUT_THE_CHAT = re.compile(
    r"""(?:the\ )?(?:
        assistant\b(?!\ manager)
      | (?:user|customer)\ (?:is\ )?
        (?:greet|thank|sa(?:id|ys|ying)\ ["“']?(?:hi|hello|thanks?|bye|goodbye|ok)\b)
      | (?:user|assistant):
      | (?:there\ (?:is|are)\ )?no\ (?:\w+\ )?(?:facts?|information)\b
      | (?:none|n/a|hi|hello|thanks|thank\ you|ok|okay)\W*$
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_NEVER_KEPT = (CARD, SECURITY_CODE, PASSWORD, KEY)
_MAX_COMPARED_LENGTH = 20_000


def refuse_credential(fact: str, source: str) -> None:
    if holds_credential(fact, source):
        raise Invalid(CREDENTIAL, code="MEMORY_HOLDS_CREDENTIAL")


def without_credentials(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not holds_credential(f"{key}: {value}")}


def holds_credential(text: str, source: str = "") -> bool:
    """`source` is the turn: a secret that it names is known however the fact words it."""
    masker = Masker("", default_kinds())
    masker.mask(source)
    told = {str(kept.value) for kept in masker.values.values() if not str(kept.value).isalpha()}
    words = re.findall(r"""[^\s"'“”‘’`]*[^\s"'“”‘’`.,;]""", text)
    masked = masker.mask(normalize("NFKC", text))
    return not told.isdisjoint(words) or any(
        each["label"] in _NEVER_KEPT for each in STAND_IN.finditer(masked)
    )


def is_junk(fact: str) -> bool:
    """A remark on the conversation, a question, or a stray word such as "User"."""
    return bool(_ABOUT_THE_CHAT.match(fact)) or fact.endswith(("?", "？")) or not _words(fact)


def is_echo(fact: str, user_text: str, reply: str) -> bool:
    """Its words come from the reply and none from the user, as when an agent repeats what it recalled."""
    return share_words(fact, reply) and not share_words(fact, user_text)


def share_words(one: str, other: str) -> bool:
    return not _words(one).isdisjoint(_words(other))


def _words(text: str) -> set[str]:
    tokens = read(text[:_MAX_COMPARED_LENGTH]).claim
    topical = (
        token for token in tokens if token.lower not in lexicon.ROLES and token.lower not in lexicon.PRONOUNS
    )
    # The first letters, so that "allergy" meets "allergic"; the key, so that "two" meets "2".
    return {form for token in topical for form in (token.key.casefold(), token.lower[:5])}
