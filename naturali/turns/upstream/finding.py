"""Saving a chat's record with its turn, and finding it again by what the client sends back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from naturali.agents.dialects.base import Dialect, Request
from naturali.core import sql
from naturali.core.crypto import digest
from naturali.core.errors import Invalid
from naturali.masking.stand_ins import forms_of, keyed
from naturali.turns.masking import masker_of
from naturali.turns.models import AnswerKey, Generation, Transcript
from naturali.turns.turn import Turn
from naturali.turns.upstream.groups import Group, groups_of, head_key
from naturali.turns.upstream.log import Log
from naturali.turns.upstream.record import Head, Record
from naturali.turns.upstream.stored_form import read_record, write_record

_ANSWERS_LOOKED_FOR = 10  # from the last back; the client may have rewritten some


@dataclass(frozen=True, kw_only=True)
class Party:
    """A record holds recalled text, so it is replayed only for its own end user, or if it has none."""

    project_id: str
    agent_id: str
    tenant: str
    end_user: str
    conversation_id: str

    @classmethod
    def of(cls, turn: Generation) -> "Party":
        return cls(
            project_id=turn.project_id,
            agent_id=turn.agent_id or "",
            tenant=turn.tenant,
            end_user=turn.end_user,
            conversation_id=turn.conversation_id or "",
        )


@dataclass(frozen=True)
class Found:
    generation: Generation
    record: Record


def save_log(turn: Turn, log: Log, *, is_answered: bool, ids: Sequence[str] = ()) -> None:
    """Within the turn's `saving` and its lock. `ids` are those that the answer and its items have for the client."""
    generation, record = turn.generation, log.record
    if generation.erased_at:
        return
    write_record(record, generation)
    turn.note_changed(*Transcript.SENT)
    names = _names_of_answer(generation, log) if is_answered else []
    if turn.masker.values:
        names = list(map(keyed, names))
    place = None
    if log.dialect.may_keep_state:
        names += ids
        place = [len(record.entries), len(record.history), record.stored_items, record.stored_id]
    if log.asked.conversation_id:
        names.append(log.asked.conversation_id)
    rows = [
        AnswerKey(project_id=turn.project_id, generation=generation, key=key, place=place)
        for key in {_key(turn.project_id, log.dialect, name) for name in names}
    ]
    turn.keep(*rows)


def find_by_history(party: Party, dialect: Dialect, request: Request) -> Found | None:
    """The record of the latest answer that the history holds."""
    references = [id for item in request.items if (id := dialect.reference_in(item))]
    if not references:
        return _find_by_answers(party, dialect, request)
    found = _find_by_names(party, dialect, references[-_ANSWERS_LOOKED_FOR:])
    if found is None or not _ends_in_written_answer(dialect, request):
        return found
    later = _find_by_answers(party, dialect, with_references_resolved(dialect, request, found.record))
    return later if later and later.generation.created_at > found.generation.created_at else found


def _ends_in_written_answer(dialect: Dialect, request: Request) -> bool:
    """The AI SDK refers to most answers, and writes out those that come without reasoning, such as our own."""
    answers = [item for item in request.items if dialect.is_models(item) or dialect.reference_in(item)]
    return not dialect.reference_in(answers[-1])


def _find_by_answers(party: Party, dialect: Dialect, request: Request) -> Found | None:
    if not any(map(dialect.is_models, request.items)):
        return None
    answers = _names_of_history(request, groups_of(dialect, request.items), _ANSWERS_LOOKED_FOR)
    return _find_by_names(
        party, dialect, [name for whole, ending in answers for name in (ending, whole)], forms=forms_of
    )


def _find_by_names(
    party: Party,
    dialect: Dialect,
    names: Sequence[str],
    forms: Callable[[str], list[str]] = lambda name: [name],
) -> Found | None:
    """The last name counts most."""
    if not names:
        return None
    keys = [[_key(party.project_id, dialect, form) for form in forms(name)] for name in names]
    every_key = [key for each in keys for key in each]
    ranks = " ".join(
        f'WHEN answer."key" IN ({sql.placeholders(each)}) THEN {rank}' for rank, each in enumerate(keys)
    )
    is_named = f'answer."key" IN ({sql.placeholders(every_key)})'
    return _find_answer(party, is_named, f"CASE {ranks} END DESC, answer.id DESC", [*every_key, *every_key])


def find_latest(party: Party, dialect: Dialect) -> Found | None:
    """The record of the last answer in the party's conversation."""
    found = _find_answer(party, "turn.conversation_id = %s", "answer.id DESC", [party.conversation_id])
    return found if found and found.record.head.dialect == dialect.name else None


def _find_answer(party: Party, condition: str, order: str, parameters: Sequence[object]) -> Found | None:
    """The first of those that may be replayed for this party."""
    statement = f"""
        SELECT {sql.columns(Generation, "turn")}, {sql.columns(Transcript, "transcript")}
        FROM turns_answerkey AS answer JOIN turns_generation AS turn ON turn.id = answer.generation_id
        JOIN turns_transcript AS transcript ON transcript.generation_id = turn.id
        WHERE CAST(answer.project_id AS text) = %s
        AND CAST(turn.end_user AS text) IN ('', %s) AND COALESCE(turn.conversation_id, %s) = %s
        AND CAST(turn.tenant AS text) = %s AND CAST(turn.agent_id AS text) = %s
        AND {condition} ORDER BY {order} LIMIT 1
    """
    whose = [party.end_user, party.conversation_id, party.conversation_id, party.tenant, party.agent_id]
    values = sql.joined(statement, [party.project_id, *whose, *parameters])
    generation, transcript = sql.take(Generation, values), sql.take(Transcript, values)
    if generation is None or transcript is None:
        return None
    generation.transcript = transcript
    return found_with(generation)


def find_stored(party: Party, dialect: Dialect, request: Request) -> Found | None:
    """The record as it was at the reply that the request continues, whichever of the project's agents gave it."""
    key = _key(party.project_id, dialect, request.previous_id or request.conversation_id)
    rows = AnswerKey.objects.filter(project_id=party.project_id, key=key)
    row = rows.select_related("generation__transcript").order_by("-pk").first()
    if row is None or row.place is None:
        return None
    turn = row.generation
    if owner := other_owner(turn, end_user=party.end_user, tenant=party.tenant):
        raise Invalid(f"The history that this request continues is another {owner}'s.")
    entries, messages, stored_items, stored_id = row.place
    whole, history = read_record(turn), masker_of(turn).reveal(turn.transcript.client_history[:messages])
    if whole is None:  # it quoted words that were erased, but the provider still has the history
        return Found(turn, Record(Head.new(dialect.name, party.agent_id), [], history, 0, stored_id))
    return Found(turn, Record(whole.head, whole.entries[:entries], history, stored_items, stored_id))


def other_owner(turn: Generation, *, end_user: str, tenant: str) -> str:
    """Which of the two names shows the turn to be somebody else's, if either does."""
    if end_user and turn.end_user not in ("", end_user):
        return "end user"
    if tenant and tenant != turn.tenant and (turn.tenant or turn.end_user):  # a namesake is another person
        return "tenant"
    return ""


def last_turn_in(project_id: str, dialect: Dialect, conversation_id: str) -> Generation | None:
    """Of a conversation that the provider keeps."""
    rows = AnswerKey.objects.filter(project_id=project_id, key=_key(project_id, dialect, conversation_id))
    row = rows.select_related("generation").order_by("-pk").first()
    return row.generation if row else None


def found_with(generation: Generation) -> Found | None:
    record = read_record(generation)
    return Found(generation, record) if record else None


def with_references_resolved(dialect: Dialect, request: Request, record: Record) -> Request:
    """Those that we do not know are left for the provider."""
    if not any(map(dialect.reference_in, request.items)):
        return request
    known = {}
    for entry in record.entries:
        ours = {theirs: id for id, theirs in entry.ids.items() if theirs}
        for item in (*(dialect.renamed(each, ours) for each in entry.items), *entry.made_up):
            if item.get("id"):
                known[item["id"]] = item
    return replace(request, items=[known.get(dialect.reference_in(item), item) for item in request.items])


def _names_of_answer(turn: Generation, log: Log) -> list[str]:
    """Strangers' chats may end alike, so a nameless one is known only by all of it, or by call ids of ours."""
    if not (log.groups and log.groups[-1].is_reply):
        return []
    [(whole, ending)] = _names_of_history(log.asked, log.groups, 1)
    if turn.conversation_id or (turn.door_traits.mints_call_ids and log.groups[-1].call_ids):
        return [ending]
    return [whole, ending] if turn.end_user else [whole]


def _names_of_history(request: Request, groups: Sequence[Group], count: int) -> list[tuple[str, str]]:
    """For each of the last answers: a name for all up to it, and one that outlasts trimming and a new prompt."""
    answers, whole, previous = [], head_key(request), ""
    for group in groups:
        whole = digest(whole + group.key)
        if group.is_reply:
            answers.append((whole, previous, group))
        previous = group.key
    return [
        (whole, group.key if group.call_ids else before + group.key)
        for whole, before, group in answers[-count:]
    ]


def _key(project_id: str, dialect: Dialect, name: str) -> int:
    return int(digest(f"{project_id} {dialect.name} {name}")[:15], 16)
