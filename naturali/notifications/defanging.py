"""Other people's words, in a form that no mail or chat client acts on.

Plain text is not enough, as clients find links and mentions in it. So the marks that they look for are put in
brackets, as security reports do: `https[://]example[.]com`. Invisible breaks would leave a copied address working.
"""

import re
import unicodedata

from naturali.core.text import shorten

# Controls, and letters and symbols that are drawn as blanks: with enough of them, what follows starts a new line.
_BLANK = re.compile("[\x00-\x1f\x7f-\x9f\u115f\u1160\u2800\u3164\uffa0]")
_JOINERS = "\u200c\u200d"  # invisible, but Persian, Indic scripts and emoji need them
_ACTIVE = re.compile(
    r"""
      :// | // | \\\\                            # an address, or a Windows share
    | [@\uff20] (?=\S)                           # a mention, or a mailbox
    | : (?=\S) (?! (?<=\d:) \d\d (?!\w) )        # a scheme or an emoji's name, but not a time of day
    | (?<=\S) \. (?=[^\s\d.,;!?)"'”’…])          # a domain
    | (?<=[^\s\d]) \. (?=\d)                     # one with a digit after the dot; a decimal stays
    | (?<=\d) \. (?=\d+\.\d+\.\d)                # an IP address
    | (?<=\S) [\u3002\uff0e\uff61] (?=[a-z\d])   # dots that browsers also take
    | (?<==) \?                                  # an encoded word, which a mail client would decode
    """,
    re.VERBOSE | re.IGNORECASE,
)


def defang(text: str, length: int) -> str:
    """One line, made from at most `length` characters of the text."""
    visible = "".join(filter(_is_visible, _BLANK.sub(" ", text[: length * 4])))
    return _ACTIVE.sub(r"[\g<0>]", shorten(visible, length))


def _is_visible(character: str) -> bool:
    """Format characters can turn the rest of a line around, or hide an address from `_ACTIVE`."""
    return character in _JOINERS or unicodedata.category(character) not in ("Cf", "Cs")
