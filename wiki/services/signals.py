"""Detectors say what holds now; this opens, updates and closes signals to match."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid
from naturali.notifications.services import announce
from naturali.projects.audit import record_event
from wiki.models import Signal
from wiki.serializers.signals import SignalSerializer

Status = Signal.Status
MAX_EXAMPLES = 5


@dataclass(frozen=True, slots=True)
class Finding:
    """None of it may hold an end user's words: a signal outlives erasing them, and is sent out."""

    key: str
    summary: str
    rule_ids: Sequence[str] = ()
    trace_ids: Sequence[str] = ()
    details: dict[str, Any] = field(default_factory=dict)
    # False between the level that opens a signal and the lower one that closes it, so that it does not flap.
    opens: bool = True


def standing_signals(project_id: str) -> QuerySet[Signal]:
    """Open or dismissed: their cause has not ended."""
    return Signal.objects.filter(project_id=project_id, closed_at=None)


def by_urgency(signals: QuerySet[Signal]) -> QuerySet[Signal]:
    """Newest first, but a rule that is merely silent comes after those that do harm."""
    return signals.alias(is_mild=Q(kind=Signal.Kind.NEVER_FIRES)).order_by("is_mild", "-created_at")


def sync_signals(
    project_id: str, kind: Signal.Kind, findings: Iterable[Finding], *, among: Collection[str] | None = None
) -> None:
    """`findings` are all that hold for this kind, or all that hold for the keys in `among`."""
    standing = {signal.key: signal for signal in standing_signals(project_id).filter(kind=kind)}
    for finding in {finding.key: finding for finding in findings}.values():
        if signal := standing.pop(finding.key, None):
            _update(signal, finding)
        elif finding.opens:
            _open(Signal(project_id=project_id, kind=kind, key=finding.key, **_fields(finding)))
    if ended := [signal.pk for key, signal in standing.items() if among is None or key in among]:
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
    if changes := {name: value for name, value in _fields(finding).items() if getattr(signal, name) != value}:
        Signal.objects.filter(pk=signal.pk, closed_at=None).update(**changes, updated_at=clock.now())


def _open(signal: Signal) -> None:
    try:
        with transaction.atomic():
            signal.save(force_insert=True)
            announce(
                project_id=signal.project_id,
                event="signal.opened",
                data=dict(SignalSerializer(signal).data),
                subject=signal.summary,
                path=reverse("signals:detail", args=[signal.project_id, signal.pk]),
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
        record_event(actor, "signal.reopened" if status == Status.OPEN else "signal.dismissed", signal)
    return signal
