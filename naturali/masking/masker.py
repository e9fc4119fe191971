"""Masking for one turn or one conversation, and putting back what it has masked."""

import json
import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

from naturali.core import clock
from naturali.core.crypto import decrypt, encrypt
from naturali.core.errors import Conflict
from naturali.core.memo import Memo
from naturali.core.text import canonical_json, dump_json
from naturali.masking.detector import detector_for, with_replaced
from naturali.masking.echoes import CUT, Echoes
from naturali.masking.json_values import KEY, changed, changed_text
from naturali.masking.kinds import STAND_IN, Finding
from naturali.masking.stand_ins import Value, keyed, stand_in_for, text_of_value

T = TypeVar("T")

# Whether a message or a request's tools hold nothing to mask. Every request repeats those of the last.
_plain: Memo[bool] = Memo(50_000)


class Kept(NamedTuple):
    value: Value
    label: str
    since: float  # a timestamp


Values = dict[str, Kept]  # by stand-in


def seal(values: Values) -> str:
    return encrypt(json.dumps(values)) if values else ""


def unseal(sealed: str) -> Values:
    """Without the key that they were kept under they are lost, as if their time were up."""
    try:
        stored = json.loads(decrypt(sealed)) if sealed else {}
    except Conflict:
        return {}
    return {stand_in: Kept(*kept) for stand_in, kept in stored.items()}


def merged(first: Values, second: Values) -> Values:
    later = {
        name: kept for name, kept in second.items() if name not in first or first[name].since < kept.since
    }
    return first | later


class Masker:
    """It reveals only the values that it has masked or been given, so a stranger's stand-in stays a stand-in.

    `mask` and `reveal` take any JSON value, and doing either twice changes nothing more.
    """

    def __init__(self, project_id: str, kinds: Iterable[str]) -> None:
        self.values: Values = {}
        self._project_id, self._detector = project_id, detector_for(kinds)
        self._stand_ins: dict[str, str] = {}  # by the `repr` of their values
        self._met: set[str] = set()
        self._echoes = Echoes()
        self._masked: dict[tuple[str, str], str] = {}  # a turn stores the same history up to three times

    def learn(self, values: Values) -> None:
        has_news = not values.keys() <= self.values.keys()
        self.values = merged(self.values, values)
        if has_news:
            self._stand_ins = {repr(kept.value): name for name, kept in self.values.items()}
            self._listen()

    def mask(self, value: T) -> T:
        if not (self._detector.kinds or self.values):
            return value
        count = len(self.values)
        if not count and self._is_plain(value):
            return value
        masked: T = changed(value, self._mask_scalar)
        if (
            len(self.values) > count
        ):  # what was found late in it may also stand earlier, without telling words
            self._listen()
            masked = changed(masked, self._mask_scalar)
        return masked

    def mask_quoting(self, text: str) -> str:
        """For words about real text, such as a check's evidence, which may quote a value in part."""
        text = self.mask(text)
        if self._echoes and CUT in text:
            return self._replace(text, self._detector.find(text, known=self._echoes.find_cut(text)))
        return text

    def hear_answer(self, question: str, answer: str) -> None:
        """Before masking a message that may be nothing but the secret that the agent has asked for."""
        if secret := self._detector.secret_in_answer(question, answer):
            self._stand_in(*secret)
            self._listen()

    def renew(self) -> None:
        """The values that it has come across so far were sent again, so their time starts anew."""
        for stand_in in self._met:
            self.values[stand_in] = self.values[stand_in]._replace(since=clock.now().timestamp())

    def reveal(self, value: T) -> T:
        revealed: T = changed(value, self._reveal_scalar) if self.values else value
        return revealed

    def same(self, first: Any, second: Any) -> bool:
        """Whether they are equal in their real values, however much of each is masked."""
        return canonical_json(self.reveal(first)) == canonical_json(self.reveal(second))

    def guard(self, digest: str) -> str:
        """To store, for a digest of real text that it has masked. Look it up by `forms_of`."""
        return keyed(digest) if self.values else digest

    def _is_plain(self, value: Any) -> bool:
        """Only while it knows no values, as until then the answer depends on nothing but the kinds."""
        kinds = dump_json(sorted(self._detector.kinds))
        return all(
            _plain.get(kinds + dump_json(item), partial(self._stays_as_it_is, item))
            for item in (value if isinstance(value, list) else [value])
        )

    def _stays_as_it_is(self, value: Any) -> bool:
        return changed(value, self._mask_scalar) is value and not self.values

    def _listen(self) -> None:
        self._echoes = Echoes((text_of_value(kept.value), kept.label) for kept in self.values.values())
        self._masked.clear()

    def _mask_scalar(self, value: Value, name: str) -> Value:
        if not isinstance(value, str):
            return self._mask_number(value, name)
        masked = self._masked.get((value, name))
        if masked is None:
            masked = self._masked[value, name] = self._mask_text(value, name)
        return value if masked == value else masked

    def _mask_number(self, number: int | float, name: str) -> Value:
        is_whole = 100 <= number < 10**20 and number == math.floor(number)
        findings = self._find(text_of_value(number), name) if is_whole else []
        return self._stand_in(number, findings[0].label) if findings else number

    def _mask_text(self, text: str, name: str) -> str:
        if not (self._detector.finders_for(text, name) or self._echoes.may_be_in(text)):
            return text
        return changed_text(text, partial(self._mask_within, name), partial(self._mask_prose, name=name))

    def _mask_within(self, outer_name: str, value: Value, name: str) -> Value:
        return self._mask_scalar(value, name or outer_name)

    def _mask_prose(self, text: str, name: str) -> str:
        return self._replace(text, self._find(text, name))

    def _find(self, text: str, name: str) -> list[Finding]:
        return self._detector.find(text, name, known=self._echoed(text, name))

    def _echoed(self, text: str, name: str) -> Iterable[Finding]:
        return self._echoes.find(text, name) if self._echoes and name != KEY else ()

    def _replace(self, text: str, findings: list[Finding]) -> str:
        stand_ins = [self._stand_in(text[each.start : each.end], each.label) for each in findings]
        return with_replaced(text, findings, stand_ins)

    def _stand_in(self, value: Value, label: str) -> str:
        stand_in = self._stand_ins.get(repr(value))
        if stand_in is None:
            stand_in = self._stand_ins[repr(value)] = stand_in_for(self._project_id, value, label)
            self.values[stand_in] = Kept(value, label, clock.now().timestamp())
        self._met.add(stand_in)
        return stand_in

    def _reveal_scalar(self, value: Value, name: str) -> Value:
        if not isinstance(value, str) or not STAND_IN.search(value):
            return value
        if kept := self.values.get(value):
            return kept.value
        return changed_text(value, self._reveal_scalar, partial(_revealed_prose, self.values))


def _revealed_prose(values: Mapping[str, Kept], text: str) -> str:
    return STAND_IN.sub(
        lambda each: text_of_value(values[each[0]].value) if each[0] in values else each[0], text
    )
