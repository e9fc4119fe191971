"""The arguments of a held call: their identity, and whether they fit the tool."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from approvals.models import CONTINUATION, Approval, has_customer
from approvals.schema_checking import Uncheckable, find_problem, is_schema
from naturali.core.crypto import digest
from naturali.core.errors import Invalid
from naturali.core.text import as_text, canonical_json, shorten
from naturali.masking.kinds import STAND_IN
from naturali.masking.masker import Masker
from naturali.masking.stand_ins import forms_of, keyed
from naturali.turns.masking import masker_of
from naturali.turns.models import Generation
from naturali.turns.turn import Turn

INVALID_EDIT = "APPROVAL_INVALID_EDIT"


@dataclass(frozen=True)
class Misfit:
    """How arguments fail to fit their tool."""

    problem: str
    path: tuple[str, ...] = ()  # as the API names the input at fault, such as ("arguments", "amount")

    @property
    def argument(self) -> str:
        """Empty if no single one is at fault."""
        return ".".join(self.path[1:])

    def as_error(self) -> Invalid:
        if not self.path:
            return Invalid(self.problem, code=INVALID_EDIT)
        field = ".".join(self.path)
        return Invalid(f"{field}: {self.problem}", code=INVALID_EDIT, field=field)


def lineage(generation: Generation) -> list[str]:
    """The ids of this turn and of those that it continues, latest first."""
    ids = [generation.id]
    while generation.source == CONTINUATION and generation.initiator:
        generation = generation.initiator
        ids.append(generation.id)
    return ids


def call_key(generation: Generation, name: str, arguments: Any) -> str:
    """Equal for calls that are the same request: by one agent, for one customer, in one conversation."""
    key = _plain_key(generation, name, arguments)
    return key if masker_of(generation).reveal(arguments) == arguments else keyed(key)


def call_keys(generation: Generation, name: str, arguments: Any) -> list[str]:
    """To find an item by, however much of its call was masked when it was filed."""
    return forms_of(_plain_key(generation, name, arguments))


def _plain_key(generation: Generation, name: str, arguments: Any) -> str:
    owner = [generation.agent_id, generation.tenant, generation.end_user, generation.conversation_id]
    first_turn_id = ""
    if not has_customer(generation):  # then only a turn and its continuations count as one
        first_turn_id = lineage(generation)[-1]
    real = masker_of(generation).reveal(arguments)
    return digest(canonical_json([*owner, first_turn_id, name, real]))


def masker_for(item: Approval) -> Masker:
    """That of the turn that made the call, which keeps its real values for as long as it may run."""
    if item.generation:
        return masker_of(item.generation)
    return Masker(item.project_id, item.project.masked_kinds)


def adopt_values(turn: Turn, item: Approval) -> None:
    """For a later turn of the same customer, which makes the call or is told of it."""
    words = [item.arguments, item.edited_arguments, item.result, item.resolution_reason]
    if item.generation_id != turn.id and STAND_IN.search(as_text(words)):
        turn.masker.adopt(item.generation)


def presets(item: Approval) -> dict[str, Any]:
    """The arguments that the tool's settings fix, which no edit can change."""
    if item.tool is None:
        return {}
    return dict(item.tool.preset_parameters or {})


def schema_of(item: Approval) -> dict[str, Any]:
    """The tool's JSON Schema. Callers supply their own, so one that is broken counts as none."""
    schema = item.tool_schema or {}
    return schema if is_schema(schema) else {}


def in_order(names: Collection[str], schema: dict[str, Any]) -> list[str]:
    """Required arguments first, as the tool lists them: PostgreSQL forgets the order of an object's keys."""
    required = schema.get("required", [])
    others = [name for name in names if name not in required]
    return sorted(set(names) & set(required), key=required.index) + others


def find_misfit(item: Approval, arguments: Any) -> Misfit | None:
    if not isinstance(arguments, dict):
        return Misfit("The arguments are not a JSON object.")
    schema, fixed, masker = schema_of(item), presets(item), masker_for(item)
    arguments = masker.reveal(arguments)
    hidden = set(fixed) - set(schema.get("properties", {}))
    visible = {name: value for name, value in (arguments | fixed).items() if name not in hidden}
    try:
        problem = find_problem(schema, visible)
    except Uncheckable:
        return None
    if problem is None:
        return None
    sentence = f"{shorten(masker.mask(problem.message), 300)}."
    if problem.absolute_path:
        return Misfit(sentence, ("arguments", str(problem.absolute_path[0])))
    return Misfit(sentence, ("arguments",))


def _find_altered_stand_in(item: Approval, arguments: dict[str, Any]) -> Misfit | None:
    """The tool would get it as it is written."""
    for name, value in masker_for(item).reveal(arguments).items():
        if any(each[0] not in as_text(item.arguments) for each in STAND_IN.finditer(as_text(value))):
            problem = "This stands for no value of this call. Leave it as it was, or type the whole value."
            return Misfit(problem, ("arguments", name))
    return None


def check_edit(item: Approval, arguments: dict[str, Any] | None) -> dict[str, Any] | None:
    """The arguments to run instead of the frozen ones, or None if they are the same."""
    if arguments is None:
        if not isinstance(item.arguments, dict):
            message = "The agent's arguments cannot be read, so the call cannot run. Edit it or reject it."
            raise Invalid(message, code=INVALID_EDIT)
        return None
    if misfit := _find_altered_stand_in(item, arguments) or find_misfit(item, arguments):
        raise misfit.as_error()
    edited = masker_for(item).mask(arguments | presets(item))
    if masker_for(item).same(edited, item.arguments):
        return None
    return edited
