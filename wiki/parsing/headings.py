"""What the headings above a clause limit it to: the tools that they name, or else their topic."""

import re
from dataclasses import dataclass

from wiki.parsing.quoting import drop, has, split
from wiki.parsing.toolbox import Toolbox
from wiki.parsing.words import ADDING, CUSTOMER, DEEDS, FILLER, LIGHT, senses

_NUMBERING = r"^(?:(?:section|part|chapter|step) )?(?:\d+(?:\.\d+)*[.):]?|[ivx]+[.)]|[a-z][.)]) +"
# Words for the text itself, which leave "Refund policy" meaning refunds.
_DOCUMENT = (
    r"\b(?:polic(?:y|ies)|rules?|guide(?:lines?)?|guidance|instructions?|handbook|manual|playbook|procedures?"
    r"|process(?:es)?|notes?|requirements?|sop|prompt|handling|how to|agents?|assistants?|bots?)\b"
)
# A heading with one of these is about how to behave, or about the text, and nothing that a user brings up.
_OF_EVERY_TURN = frozenset(
    senses(
        "general generic global common basic core key main important critical essential other misc miscellaneous "
        "additional overview introduction summary background context about purpose scope role goal mission "
        "objective expectation responsibility capability limitation reminder tip example recap faq checklist "
        "persona personality principle philosophy directive convention standard practice behaviour behavior "
        "conduct etiquette manner tone voice style language wording format formatting greeting closing "
        "constraint restriction avoid banned prohibited forbidden guardrail boundary "
        "talking speaking communicating "
        "communication conversation interaction response reply answer output workflow usage tool command code "
        "privacy confidentiality security safety compliance legal ethics accuracy honesty quality domain "
        "identity escalation emergency always never anything everything who what how why"
    )
)
_IDENTIFYING = r"\b(?:authenticat|identif|verif)\w+|\bdo'?s\b|\bdon'?ts?\b"
# A longer heading is a remark. The words for manners are English, so none in another script can be told from them.
_A_FEW_WORDS = r"^[a-z][a-z0-9_'’-]*(?:(?:,? |/| & )[a-z0-9_'’-]+){0,5}$"
_IS_AN_ORDER = r"^(?:use|keep|be|avoid|prefer|follow|stay|remember|do|don't|make sure)\b"


@dataclass(frozen=True, slots=True)
class Context:
    """What stands above a clause in its file."""

    title: str = ""
    headings: tuple[str, ...] = ()  # outermost first
    lead_in: str = ""

    @property
    def words(self) -> str:
        return ". ".join(filter(None, [*self.headings[-2:], self.lead_in])) or self.title


NO_CONTEXT = Context()


@dataclass(frozen=True, slots=True)
class Topic:
    heading: str = ""  # empty if nothing limits the clause
    tools: tuple[str, ...] = ()
    words: str = ""


def find_topic(context: Context, toolbox: Toolbox) -> Topic:
    """The nearest heading that names tools, or else the nearest that names a topic."""
    headings = [heading for heading in context.headings if _subject(heading)]
    if _title_is_an_act(context.title, toolbox):
        headings.insert(0, context.title)
    subjects = [_subject(heading) for heading in headings]
    for depth in reversed(range(len(headings))):
        outer = _tools_named(subjects[depth - 1], toolbox) if depth else []
        if tools := _tools_named(subjects[depth], Toolbox(toolbox.tools.values(), in_view=outer)):
            return Topic(headings[depth], tuple(tools))
    if not headings:
        return Topic()
    return Topic(headings[-1], words=": ".join(subjects[-2:]))


def _subject(heading: str) -> str:
    """What the heading is about. Empty for "General", "Tone of voice" or "Rules"."""
    subject = drop(rf"{_DOCUMENT}|\([^()]*\)", drop(_NUMBERING, re.sub(r"^\W+|`", "", heading)))
    subject = drop(r"^(?:for|on|of|about|regarding|and) | (?:for|and|&)$", subject).strip(" :.-–—")
    said = set(senses(drop(rf"\b{CUSTOMER}s?\b", subject))) - FILLER
    is_readable = has(_A_FEW_WORDS, subject) and not has(_IS_AN_ORDER, subject)
    is_of_every_turn = not _OF_EVERY_TURN.isdisjoint(senses(subject)) or has(_IDENTIFYING, subject)
    return subject if said and is_readable and not is_of_every_turn else ""


def _title_is_an_act(title: str, toolbox: Toolbox) -> bool:
    """Most titles name the business or the document, and limit nothing."""
    subject = _subject(title)
    if not subject or has(_DOCUMENT, title):
        return False
    return bool(_tools_named(subject, toolbox)) or senses(subject)[0] in (DEEDS | ADDING) - LIGHT


def _tools_named(subject: str, toolbox: Toolbox) -> list[str]:
    """Those that do each part of "Moving and cancelling". None if a part is no tool's deed."""
    if named := [name for name in toolbox.named(subject) if name in toolbox.tools]:
        return named
    parts = [toolbox.doing(part, noun=True) for part in split(r",|/| (?:and|or|&) ", subject)]
    doers = [[name for name in part if not toolbox.get(name).reads] for part in parts]
    if not all(doers):
        return []
    return list(dict.fromkeys(name for part in doers for name in part))
