"""The sentence forms that tie a demand to an act: "always X before Y", "never Z without approval"."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from wiki.parsing.acts import Act, narrow, read_act
from wiki.parsing.amounts import NUMBER, find_limit
from wiki.parsing.clauses import end_of_opening
from wiki.parsing.conditions import compare_text
from wiki.parsing.counts import EXTENT, TIMES, at_most, read_extent
from wiki.parsing.demands import STATES, Demand, looked_up, read_demand
from wiki.parsing.pacing import read_pacing
from wiki.parsing.quoting import cut, drop, find, has, split
from wiki.parsing.toolbox import Toolbox
from wiki.parsing.words import ALWAYS, NEVER

_PASSIVE = r" (?:can|may|must|should)(?: only)? be (?=[a-z]+ed\b)"
_MAY = r"^(?:(?:you|we|(?:the )?agents?) (?:can|may|should|must) )?"
# "You may refund before the lookup" names two steps in order, and demands neither.
_PERMITS = (
    r"^(?:(?:you|we|(?:the )?agents?) (?:can|may)(?![\w']| not| never)|it(?: is|'s) (?:fine|ok|okay)|feel free)"
    r"(?!.*\b(?:only|at most|up to|no more than|once|twice|one)\b)"
)
_WAIVES = r"^[^,;]*(?:n't|\b(?:not|never|no longer|may|might)) (?:need|require)"
_EXCEPTION = r" (?=(?:unless|except|but not)\b)"
_CONDITION = r"(?<!check)(?<!see)(?<!verify)(?<!ask)(?<!confirm) (?:only )?(?:if|when|whenever) "
_CIRCUMSTANCE = r" (?=(?:for|on|during|outside|after|over|above) (?!the same|approval|review|sign))"
_NEXT_STEP = r",? (?:and|then|plus|as well as|&) |; |, (?!or |not |such |like |e\.g|first|please|to )"
_CHECKING = r"\b(?:check|look|verif)\w*(?: (?:it|that|this|so|up|its|the|status|first|before\w*))*$"
NEVER_ALLOWED = Demand({"type": "never"})


@dataclass(frozen=True, slots=True)
class Precondition:
    """The two halves of a sentence, still in words."""

    act: str
    demand: str
    noun: bool = False  # "refunds", as against "issuing a refund"


@dataclass(frozen=True, slots=True)
class Gate:
    act: Act
    demand: Demand | None  # None if the act is known and what it demands is not
    partial: bool = False  # the words ask for more than the check shows


def preconditions(text: str) -> Iterator[Precondition]:
    """Each way in which the sentence may say "this act needs that first"."""
    if (opening := cut(r"^(?:before|prior to) ", text)) and (parts := end_of_opening(opening[1])):
        yield Precondition(_without_subject(parts[0]), parts[1])
    banned = cut(f"^{NEVER}|^no(?= )", text)
    if banned and (parts := cut(r" (?:without|unless|until|before) ", banned[1])):
        yield Precondition(*parts, noun=has("^no ", text))
    if banned:
        return
    if parts := cut(r" (?:before|prior to) ", text):
        yield Precondition(_without_subject(parts[1]), parts[0])
    if (parts := cut(r" only (?:after|if|when|once|with) ", text)) or (
        has(r"\bonly\b", text) and (parts := cut(r" (?:after|if|when|once|with) ", text))
    ):
        yield Precondition(_active(drop(rf"{_MAY}(?:only )?", parts[0])), parts[1], noun=has(_PASSIVE, text))
    if parts := cut(r" first,? (?:and )?then |^first (?=.+ then )", text):
        step, act = parts if parts[0] else cut(r" (?:and )?then ", parts[1]) or parts
        yield Precondition(act, step)


def _without_subject(act: str) -> str:
    return drop(r"^(?:you|we|the agent) ", act)


def _active(act: str) -> str:
    """ "An order can be cancelled" as "cancelled an order"."""
    parts = cut(_PASSIVE, act)
    return f"{parts[1]} {parts[0]}" if parts else act


def demands_nothing(text: str) -> bool:
    return has(f"{_PERMITS}|{_WAIVES}", text)


def read_gate(text: str, toolbox: Toolbox) -> Gate | None:
    """The first form whose act is one of the project's tools, preferring one whose demand is understood."""
    if demands_nothing(text):
        return None
    gates = [gate for form in _FORMS for gate in form(text, toolbox)]
    return next((gate for gate in gates if gate.demand), next(iter(gates), None))


def demanding(act: Act, text: str, toolbox: Toolbox) -> Gate:
    """The gate for a demand in words. A condition at their end narrows the act."""
    if parts := cut(_EXCEPTION, text):
        text, act = parts[0], replace(act, unchecked=parts[1])
    elif parts := cut(_CONDITION, text):
        text, act = parts[0], _only_when(act, parts[1], toolbox)
    demand = read_demand(text, toolbox, act.tools)
    check = demand.check if demand else None
    if act.tools == ["*"] and check and check["type"] == "called_before":
        act = replace(act, except_tools=list(dict.fromkeys(act.except_tools + check["tools"])))
    return Gate(act, demand, partial=check is not None and _asks_for_more(text, check))


def _only_when(act: Act, condition: str, toolbox: Toolbox) -> Act:
    narrowed = narrow(act, condition, toolbox)
    return narrowed if narrowed.when != act.when else replace(act, unchecked=condition)


def _asks_for_more(text: str, check: dict[str, Any]) -> bool:
    """A check on a lookup's result covers both halves of "it is pending, and you have checked"."""
    if check.get("result"):
        return any(not has(_CHECKING, step) for step in split(_NEXT_STEP, text)[1:])
    return has(_NEXT_STEP, drop(r"\bbetween \S+ and ", text))


def _ordered(text: str, toolbox: Toolbox) -> Iterator[Gate]:
    for halves in preconditions(text):
        noun = halves.noun or has(r"^(?:an?|any|the|each|every) ", halves.act)
        if act := read_act(halves.act, toolbox, noun=noun):
            yield demanding(act, halves.demand, toolbox)


def _needing(text: str, toolbox: Toolbox) -> Iterator[Gate]:
    """ "Refunds over $200 need a manager", "Get approval for refunds", "A manager must approve refunds"."""
    for subject, need in _needs(text):
        if has(r"^before ", subject) or not (act := read_act(subject, toolbox, noun=True)):
            continue
        if not has(_CONDITION, need) and (parts := cut(_CIRCUMSTANCE, need)):
            need, act = parts[0], _only_when(act, parts[1], toolbox)
        gate = demanding(act, _step(need), toolbox)
        # "Look for refunds" names a step and an act, but puts neither before the other.
        ordered = not has(r" (?:for|on) ", text) or has(r"\bfirst\b|^for ", text)
        if gate.demand and (ordered or gate.demand.mode == "approve"):
            yield gate


def _needs(text: str) -> Iterator[tuple[str, str]]:
    """Each way to cut the sentence into an act and what it needs."""
    verb = r"(?:needs?|requires?|(?:must|should|ha(?:s|ve) to) (?:be|go)|go(?:es)? to)"
    if parts := cut(rf" (?:always )?(?={verb} )", text):
        yield parts
    if parts := cut(r" (?:for|on) |(?<=approve) |(?<=sign off) ", text):
        yield parts[1], parts[0]
    if has(r"^for ", text) and (parts := cut(r", ", text)):
        yield parts


def _step(need: str) -> str:
    return drop(r"^(?:needs?|requires?) (?=(?:an? )?(?:\w+ )?(?:lookup|check|verification)\b|\"|\w+_)", need)


def _counted(text: str, toolbox: Toolbox) -> Iterator[Gate]:
    """ "Refund only once per order", "At most two refunds per order", "Never refund an order twice"."""
    bound = r"(?:only|at most|no more than|more than)"
    found = find(
        rf"^(?P<act>.+?) (?:{bound} )?{TIMES}(?:(?<=ce)| times?)(?P<extent>{EXTENT})?$", text
    ) or find(
        rf"^(?:(?P<verb>[\w' ]+) )??{bound}? ?\b(?P<count>{NUMBER}) (?P<act>[a-z_ ]+?)(?P<extent>{EXTENT})$",
        text,
    )
    if not found or not _sets_a_limit(text):
        return
    phrase = _active(drop(rf"^{NEVER}|{_MAY}(?:only )?", found["act"]))
    act = read_act(drop(r"\bsame\b", phrase), toolbox, noun=has(_PASSIVE, text))
    if not act and found.get("verb"):  # "Book at most 3 appointments a week"
        verb = drop(rf"^{NEVER}|{_MAY}(?:only )?|\b{bound}$", found["verb"])
        act = read_act(f"{verb} {phrase}", toolbox)
    if not act:
        return
    repeated = found["count"].lower() == "twice" and has(f"^{NEVER}", text) and not has("more than", text)
    implied = _counted_thing(phrase, act, toolbox)
    extent = found["extent"]
    if implied and not has(r"^ (?:per|for) ", extent):
        extent = f" per {implied}{extent}"
    check = at_most(("once" if repeated else found["count"]) + extent, toolbox, act.tools)
    yield Gate(act, Demand(check) if check else None)


def _sets_a_limit(text: str) -> bool:
    """Neither "Check it twice" nor "You can refund more than once" does."""
    if has(f"^{NEVER}|^no ", text):
        return True
    return not has(r"(?<!no )\bmore than\b", text) and has(
        r"\b(?:only|most|no more|max\w*|once|per|each)\b", text
    )


def _counted_thing(phrase: str, act: Act, toolbox: Toolbox) -> str | None:
    """What is counted in "refund an order once" or "the order tools can be called once"."""
    found = find(r"\b(?:an?|the same|each|any) (?P<thing>\w+)$", phrase)
    found = found or find(r"\b(?P<thing>\w+) tools?$", phrase)
    known = found and (toolbox.arguments(act.tools) or not has(r" tools?$", phrase))
    if found and known and read_extent(found["thing"], toolbox, act.tools):
        return found["thing"]
    return None


def _forbidden(text: str, toolbox: Toolbox) -> Iterator[Gate]:
    """ "Never refund more than $500", "No refunds", "Refunds cannot exceed $500"."""
    if has(r"\b(?:without|unless|until|before|needs?|requires?) ", text):
        return
    if parts := cut(rf"^{NEVER}|^no(?= (?!more than))", text):
        act = read_act(parts[1], toolbox, noun=has("^no ", text))
        if has(r"^(?:just|simply) ", parts[1]) or (act and len(act.tools) > 1 and has(" and ", parts[1])):
            return  # "Don't just refund" and "Never cancel and refund" leave a refund allowed
    elif parts := cut(
        rf" (?:(?:is|are) (?:not allowed|never allowed|forbidden|prohibited)|{NEVER}(?: be| go)?)", text
    ):
        act = None if has(", ", text) else read_act(" ".join(parts).strip(), toolbox, noun=True)
    else:
        return
    if act:
        yield Gate(act, NEVER_ALLOWED)


def _capped(text: str, toolbox: Toolbox) -> Iterator[Gate]:
    """ "Refund at most $200", "Limit refunds to $200": the rule is about the calls beyond the limit."""
    limit = find_limit(text)
    if not limit or not (limit.operator == "<=" or has(r"\bonly\b|^keep ", text)) or has(f"^{NEVER}", text):
        return
    fine = r"\b(?:fine|ok|okay|allowed)\b"
    rest = drop(rf"\b(?:only|limit(?:ed)?|cap(?:ped)?|max(?:imum)?|keep)\b|{fine}", limit.removed_from(text))
    subject = rest or drop(r"^\w+ | (?:of|is|at|to) .+", text)
    act = read_act(drop(f"^{ALWAYS}", subject), toolbox, noun=True)
    if act and (cel := toolbox.limit_condition(limit.opposite(), text, act.tools)):
        yield Gate(act.also(cel), Demand(None, "approve") if has(fine, text) else NEVER_ALLOWED)


def _in_a_state(text: str, toolbox: Toolbox) -> Iterator[Gate]:
    """ "Only refund delivered orders", "Never cancel an order that has shipped"."""
    parts = cut(rf"^{NEVER}|{_MAY}only ", text)
    act = parts and read_act(drop(r"\balready\b", parts[1]), toolbox)
    if act and has(f"^{STATES}$", act.unchecked):
        result = compare_text(
            "result.status", "!=" if has(f"^{NEVER}", text) else "==", act.unchecked.lower()
        )
        if check := looked_up(result, toolbox, act.tools):
            yield Gate(replace(act, unchecked=""), Demand(check))


def _escalated(text: str, toolbox: Toolbox) -> Iterator[Gate]:
    """ "Escalate refunds over $500 to a manager", "Hold refunds for approval"."""
    found = find(rf"^{ALWAYS}(?:escalate|send|hold|route|refer) (?P<act>.+) (?:to|for) (?P<who>.+)", text)
    act = found and read_act(found["act"], toolbox, noun=True)
    demand = act and found and read_demand(found["who"], toolbox, act.tools)
    if act and demand and demand.mode == "approve":
        yield Gate(act, demand)


def _paced(text: str, _toolbox: Toolbox) -> Iterator[Gate]:
    if cel := read_pacing(text):
        yield Gate(Act(["*"]), Demand({"type": "expression", "cel": cel}))


_FORMS: list[Callable[[str, Toolbox], Iterator[Gate]]] = [
    _paced,
    _ordered,
    _counted,
    _needing,
    _escalated,
    _in_a_state,
    _forbidden,
    _capped,
]
