"""Which parts of a long message are worth embedding, judged by their words alone.

The choice must not depend on the rules: a turn's vectors are stored, and later rules are backtested on them.
"""

import re
from collections import Counter
from collections.abc import Sequence

# Time to embed grows with the tokens. These take about as long as 25 short sentences.
MAX_TOKENS = 420
_TOKENS_TO_START = 5  # what each call of the model costs, whatever its text
_FIRST, _LAST = 3, 4  # parts, which are always taken: a greeting or a signature may stand beside the request

_TOKEN = re.compile(r"[a-zA-Z]{1,9}|\d{1,2}|\S")
_WORD = re.compile(r"[^\W\d_]{3,}")
_ASKS = re.compile(
    r"[?？¿]|^\W*(?:what|when|where|why|who|which|how|can|could|would|will|do|does|is|are|tell|give|show|help)\b"
    r"|\b(?:please|kindly|(?:can|could|would) you|(?:i|we)(?:'d| \w+)? (?:want|need|like|wish|demand|expect))\b"
)
_ABOUT_THE_WRITER = re.compile(r"\b(?:i|me|my|we|our)\b")


def cost_of(part: str) -> int:
    """In tokens, roughly."""
    return _TOKENS_TO_START + len(_TOKEN.findall(part))


def choose_parts(parts: Sequence[str]) -> list[str]:
    """As many as `MAX_TOKENS` allows, in their order: both ends, then requests and what is unlike the rest."""
    lowered = [part.lower().replace("’", "'") for part in parts]
    words = [set(_WORD.findall(part)) for part in lowered]
    counts = Counter(word for each in words for word in each)

    def weight(at: int) -> float:
        rarity = sum(1 / counts[word] for word in sorted(words[at])) / (len(words[at]) + 2)
        asks, is_own = bool(_ASKS.search(lowered[at])), bool(_ABOUT_THE_WRITER.search(lowered[at]))
        return rarity * (1 + 2 * asks + is_own)

    places = range(len(parts))
    ends = sorted({*places[:_FIRST], *places[-_LAST:]}, key=lambda at: min(at, len(parts) - 1 - at))
    chosen, room = set(), MAX_TOKENS
    for at in (*ends, *sorted(places[_FIRST:-_LAST], key=weight, reverse=True)):
        if room > _TOKENS_TO_START and (cost := cost_of(parts[at])) <= room:
            chosen.add(at)
            room -= cost
    return [parts[at] for at in sorted(chosen)]
