"""Detectors say what holds now; this opens, updates and closes signals to match."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import IntegrityError, transaction

from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid
from naturali.notifications.services.announcing import announce
from naturali.projects.audit import record_event
from wiki.detectors import (
    MAX_EXAMPLES,
    Finding,
    find_failing_memory_rules,
    find_gates_without_names,
    find_offered_checks,
    find_rules_short_of_reviewers,
    find_silent_rules,
    find_unheeded_rules,
)
from wiki.models import Signal
from wiki.notices import path_of
from wiki.selectors.signals import standing_signals
from wiki.serializers.signals import SignalSerializer
from wiki.services.tallies import fold_firings

Kind, Status = Signal.Kind, Signal.Status


def review_new_firings(project_id: str) -> None:
    if changed := fold_firings(project_id):
        _review_rules(project_id, changed)
        sync_signals(project_id, Kind.NEVER_FIRES, [], among=changed)


def review_project(project_id: str) -> None:
    """Also what no firing announces: a rule was changed, time has passed, a tool appeared, a memory rule failed."""
    changed = fold_firings(project_id)
    flagged = standing_signals(project_id).filter(kind__in=[Kind.IGNORED, Kind.OVERRIDDEN])
    _review_rules(project_id, changed | set(flagged.values_list("key", flat=True)))
    sync_signals(project_id, Kind.NEVER_FIRES, find_silent_rules(project_id))
    sync_signals(project_id, Kind.CHECK_OFFERED, find_offered_checks(project_id))
    sync_signals(project_id, Kind.EMPTY_LIST, find_gates_without_names(project_id))
    sync_signals(project_id, Kind.MEMORY_RULE_FAILING, find_failing_memory_rules(project_id))
    review_reviewers(project_id)


def review_reviewers(project_id: str) -> None:
    sync_signals(project_id, Kind.TOO_FEW_REVIEWERS, find_rules_short_of_reviewers(project_id))


def _review_rules(project_id: str, rule_ids: Collection[str]) -> None:
    for kind, findings in find_unheeded_rules(project_id, rule_ids).items():
        sync_signals(project_id, kind, findings, among=rule_ids)


def sync_signals(
    project_id: str, kind: Signal.Kind, findings: Iterable[Finding], *, among: Collection[str] | None = None
) -> None:
    """`findings` are all that hold for this kind, or all that hold for the keys in `among`."""
    standing = {signal.key: signal for signal in standing_signals(project_id).filter(kind=kind)}
    by_key = {finding.key: finding for finding in findings}
    for finding in by_key.values():
        if signal := standing.pop(finding.key, None):
            _update(signal, finding)
        elif finding.opens:
            _open(Signal(project_id=project_id, kind=kind, key=finding.key, **_fields(finding)))
    ended = [signal.pk for key, signal in standing.items() if among is None or key in among]
    if ended:
        now = clock.now()
        Signal.objects.filter(pk__in=ended).update(status=Status.CLOSED, closed_at=now, updated_at=now)


def _fields(finding: Finding) -> dict[str, Any]:
    return {
        "summary": finding.summary,
        "rule_ids": list(finding.rule_ids),
        "trace_ids": list(dict.fromkeys(finding.trace_ids))[:MAX_EXAMPLES],
        "details": finding.details,
    }


def _update(signal: Signal, finding: Finding) -> None:
    changes = {name: value for name, value in _fields(finding).items() if getattr(signal, name) != value}
    if changes:
        Signal.objects.filter(pk=signal.pk, closed_at=None).update(**changes, updated_at=clock.now())


def _open(signal: Signal) -> None:
    try:
        with transaction.atomic():
            signal.save(force_insert=True)
            announce(
                project_id=signal.project_id,
                event="signal.opened",
                data=dict(SignalSerializer(signal).data),
                path=path_of(signal),
            )
    except IntegrityError:  # another worker found the same at the same moment
        if not standing_signals(signal.project_id).filter(kind=signal.kind, key=signal.key).exists():
            raise


@transaction.atomic
def set_signal_status(*, actor: Actor, signal_id: str, status: str) -> Signal:
    """Dismiss a signal, or reopen a dismissed one."""
    signal = access(Signal, actor, signal_id, Can.MANAGE, lock=True)
    if status not in (Status.OPEN, Status.DISMISSED):
        raise Invalid("status is open or dismissed. A signal closes by itself.", field="status")
    if signal.closed_at:
        raise Conflict("This signal has closed, because its cause ended.", code="SIGNAL_CLOSED")
    if signal.status != status:
        signal.status, signal.updated_at = status, clock.now()
        signal.save(update_fields=["status", "updated_at"])
        event = "signal.reopened" if status == Status.OPEN else "signal.dismissed"
        record_event(actor, event, signal)
    return signal
