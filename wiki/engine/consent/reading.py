"""A message is a clear yes if one of its clauses says yes, and none takes that away."""

import re
from collections.abc import Sequence
from dataclasses import replace

from wiki.engine.consent import objections, yeses
from wiki.engine.speech import Clause, read_clauses, spell_out

_QUOTED_MAIL = re.compile(r"^>.*|^(?:on .{5,200} wrote:|-+ ?original message)(?s:.*)", re.MULTILINE)
_QUOTED = re.compile(r"""["“„«][^"“”„«»\n]{1,300}["”“»]|(?<!\w)'[^'\n]{1,300}'(?!\w)""")
_OWN_ANSWER = re.compile(
    r"""(?:\A|\b(?:i confirm|my answer is|confirmation):? )["“'](?P<word>\w+)[.!]?["”']"""
)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+\w|https?://\S+")
_EMOJI = {"👍👌✅✔☑🆗": ", ok, ", "👎❌🚫⛔🛑✋🙅✖❎": ", no, ", "🤔🤷🙄😕😬": ", maybe, "}
_EMOJI_WORDS = {ord(emoji): word for group, word in _EMOJI.items() for emoji in group}
_DECORATION = re.compile(r"[*_~\"“”\u2600-\u27bf\U0001f000-\U0001faff]|[:;]-?[)d](?!\w)")
_TRAILING_OFF = re.compile(r"\.\.\s*\Z")
_SARCASM = re.compile(r"\byeah,? right\b(?! (?:away|now))")
_SIGNED = re.compile(r"(?:thanks|thank you|cheers|(?:\w+ )?regards|best), \w+(?: \w+)?")
_JOINED = re.compile(r" (?:and|so) (?=(?:i|we|yes|please|you can|go ahead)\b)")


def is_clear_yes(message: str, since_last_reply: str = "") -> bool:
    """`since_last_reply` is all that the customer wrote since the agent spoke, this message included."""
    clauses = _read(message)
    earlier = _read(since_last_reply.strip().removesuffix(message.strip()))
    if any(map(_objects, clauses)) or any(_has(objections.CONDITION, clause) for clause in earlier):
        return False
    said = [at for at in range(len(clauses)) if _says_yes(clauses, at)]
    if said:
        return not _is_taken_back(clauses, said) and not _only_opens_a_remark(clauses, said)
    # A mere "ok" does not outweigh a "no" that the agent has not answered yet.
    is_hesitant = _TRAILING_OFF.search(spell_out(message)) or any(map(_objects, earlier))
    return not is_hesitant and _is_all_assent(clauses)


def _read(message: str) -> list[Clause]:
    """The customer's own words, without what they quote."""
    text = _QUOTED_MAIL.sub("", spell_out(message)).strip()
    text = _OWN_ANSWER.sub(r", \g<word>", _SARCASM.sub("no", text))
    text = _QUOTED.sub(_without_quoted_yes, _ADDRESS.sub("address", text))
    text = _DECORATION.sub(" ", text.translate(_EMOJI_WORDS))
    return [
        replace(clause, text=part) for clause in read_clauses(text) for part in _JOINED.split(clause.text)
    ]


def _without_quoted_yes(quoted: re.Match[str]) -> str:
    """A quoted "no" still counts against a yes."""
    words = quoted[0][1:-1]
    return words if any(map(_objects, read_clauses(words))) else "something"


def _has(pattern: re.Pattern[str], clause: Clause) -> bool:
    return pattern.search(objections.HARMLESS.sub("x", clause.text)) is not None


def _objects(clause: Clause) -> bool:
    kinds = (objections.REFUSAL, objections.DELAY, objections.HEDGE, objections.CONDITION)
    return any(_has(kind, clause) for kind in kinds)


def _says_yes(clauses: Sequence[Clause], at: int) -> bool:
    clause = clauses[at]
    is_reported = at > 0 and objections.REPORTING.search(clauses[at - 1].text)
    if clause.asked or is_reported:
        return False
    if yeses.GO_AHEAD.match(clause.text):
        return True
    # "Yes, what is the fee?" wants an answer first.
    opening = [each for each in clauses[at : at + 2] if each.sentence == clause.sentence]
    inquires = any(each.asked or yeses.OTHER_BUSINESS.match(each.text) for each in opening)
    return yeses.YES.match(clause.text) is not None and not inquires


def _is_taken_back(clauses: Sequence[Clause], said: Sequence[int]) -> bool:
    """`said` are the places of the clauses that say yes."""
    first_in_sentence = {clauses[at].sentence: at for at in reversed(said)}
    for at, clause in enumerate(clauses):
        text = objections.HARMLESS.sub("x", clause.text)
        if clause.sentence in first_in_sentence:
            if _qualifies(text, at - first_in_sentence[clause.sentence]):
                return True
        elif at > said[0] and _retracts(text):
            return True
    return False


def _qualifies(text: str, clauses_after_yes: int) -> bool:
    """For a clause in the same sentence as a yes."""
    if objections.PUT_OFF.search(text):
        return True
    if clauses_after_yes < 0:
        return False
    if clauses_after_yes == 0:
        return bool(objections.TURN.search(text.partition(" ")[2]))  # "but yes" turns towards it
    return bool(objections.TURN.search(text) or objections.SECOND_THOUGHT.search(text))


def _retracts(text: str) -> bool:
    """For a clause in a later sentence. There "cancel that" no longer says what the yes is to."""
    opens_against = objections.TURN.match(text) or objections.PUT_OFF.match(text)
    return bool(opens_against or objections.SECOND_THOUGHT.search(text)) or text == "cancel that"


def _only_opens_a_remark(clauses: Sequence[Clause], said: Sequence[int]) -> bool:
    """As in "Yes, well, that is too expensive". Unless it gives an order, all that follows must be understood."""
    if any(yeses.GO_AHEAD.match(clauses[at].text) for at in said):
        return False
    statements = [clause.text for clause in clauses[said[0] :] if not clause.asked]
    if _SIGNED.fullmatch(", ".join(statements[-2:])):
        statements.pop()
    following = [_after_agreeing(text) for text in statements]
    if any(yeses.ORDER.fullmatch(text) or yeses.WISH.match(text) for text in following):
        return False
    return not all(yeses.NICETY.fullmatch(text) or yeses.PARTICULAR.match(text) for text in following)


def _after_agreeing(text: str) -> str:
    for opening in (yeses.YES, yeses.ASSENT):
        if found := opening.match(text):
            text = text[found.end() :].strip()
    return text


def _is_all_assent(clauses: Sequence[Clause]) -> bool:
    """As "Sure, please delete it" is, and "Sure, my order number is 12" is not."""
    agreed = False
    for clause in clauses:
        assent = yeses.ASSENT.match(clause.text)
        rest = clause.text[assent.end() :] if assent else clause.text
        is_understood = yeses.NICETY.fullmatch(rest) or yeses.ORDER.fullmatch(rest)
        is_qualified = _has(objections.TURN, clause) or _has(objections.PUT_OFF, clause)
        if clause.asked or is_qualified or not is_understood:
            return False
        agreed = agreed or assent is not None
    return agreed
