"""Finding what is to be masked in a text.

Most texts hold nothing. One pass of RE2, which never backtracks, says which finders need to read a text at all.
"""

import json
import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import Any

import re2

from naturali.core.memo import Memo
from naturali.masking import answers, cards, credentials, field_names, passwords, personal
from naturali.masking.kinds import KINDS, STAND_IN, Finder, Finding, default_kinds

_FINDERS = (*cards.FINDERS, *credentials.FINDERS, *passwords.FINDERS, *personal.FINDERS)
_ANY_NAME = re.compile("|".join(each.names for each in _FINDERS if each.names))
_FILLER = "\ufffc"
_MAX_RECENT = 20_000  # texts and findings, which take about 3 MB


class Detector:
    def __init__(self, kinds: Collection[str]) -> None:
        self.kinds = kinds
        self._finders = [finder for finder in _FINDERS if finder.kind in kinds]
        self._hints = re2.Set.SearchSet()
        for finder in self._finders:
            self._hints.Add(finder.hint)
        self._hints.Compile()
        self._recent: Memo[list[Finding]] = Memo(_MAX_RECENT, size_of=lambda found: 1 + len(found))

    def finders_for(self, text: str, name: str = "") -> list[Finder]:
        """Those that may find something in this text, which is the value of a field of this name."""
        hinted = self._hints.Match(text.encode(errors="replace")) or ()
        named = _finders_of_field(name)
        if not (hinted or named):
            return []
        return [each for index, each in enumerate(self._finders) if index in hinted or each in named]

    def find(self, text: str, name: str = "", known: Iterable[Finding] = ()) -> list[Finding]:
        """In order, and apart from each other and from stand-ins. `known` are the caller's own findings."""
        taken = [Finding(*match.span(), "") for match in STAND_IN.finditer(text)]
        rest = STAND_IN.sub(lambda match: _FILLER * len(match[0]), text) if taken else text
        found = [*self._found_in(rest, name), *known]
        if taken:
            found = [each for each in found if _FILLER not in rest[each.start : each.end]]
        return _apart(found)

    def _found_in(self, text: str, name: str) -> list[Finding]:
        """A conversation comes again with each step."""
        if not (finders := self.finders_for(text, name)):
            return []
        words = field_names.words_of(name)
        return self._recent.get(
            f"{words}\n{text}".encode(errors="surrogatepass"),
            lambda: [each for finder in finders for each in finder.find(text, words)],
        )

    def secret_in_answer(self, question: str, answer: str) -> tuple[str, str] | None:
        """With its label, if the agent has asked for a secret and the answer is little else."""
        value = answers.bare_answer(answer)
        label = value and answers.label_of_answer(question, value, self.kinds)
        return (value, label) if label else None


def is_bare_answer(text: str) -> bool:
    return bool(answers.bare_answer(text))


def detector_for(kinds: Iterable[str]) -> Detector:
    return _detector(frozenset(kinds))


@cache
def _detector(kinds: frozenset[str]) -> Detector:
    return Detector(kinds)


def may_hold_any_kind(value: Any) -> bool:
    return bool(detector_for(KINDS).finders_for(json.dumps(value, ensure_ascii=False, default=str)))


def redact(text: str, kinds: Iterable[str] | None = None) -> str:
    """For a text of no project, such as a line of the log: only what each value was is left, as in `[card]`."""
    findings = detector_for(default_kinds() if kinds is None else kinds).find(text)
    return with_replaced(text, findings, [f"[{each.label}]" for each in findings])


def with_replaced(text: str, findings: Iterable[Finding], replacements: Iterable[str]) -> str:
    pieces, position = [], 0
    for finding, replacement in zip(findings, replacements, strict=True):
        pieces += [text[position : finding.start], replacement]
        position = finding.end
    return "".join([*pieces, text[position:]])


def _apart(findings: list[Finding]) -> list[Finding]:
    """Those that overlap become one, so that nothing of either is left."""
    apart: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.start, -each.end)):
        if not apart or finding.start >= apart[-1].end:
            apart.append(finding)
        elif finding.end > apart[-1].end:
            apart[-1] = apart[-1]._replace(end=finding.end)
    return apart


@lru_cache(maxsize=4096)
def _finders_of_name(name: str) -> tuple[Finder, ...]:
    words = field_names.words_of(name)
    if not _ANY_NAME.search(words):
        return ()
    return tuple(each for each in _FINDERS if each.names and re.search(each.names, words))


def _finders_of_field(name: str) -> tuple[Finder, ...]:
    return _finders_of_name(name[-field_names.LONGEST :])
