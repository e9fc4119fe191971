"""Detectors say what holds now; this opens, updates and closes signals to match."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import IntegrityError, transaction
from django.urls import reverse

from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid
from naturali.notifications.services import announce
from naturali.projects.audit import record_event
from wiki.detectors import (
    IGNORED_TO_STAY,
    MAX_EXAMPLES,
    OVERRIDDEN_TO_OPEN,
    STALE_AFTER,
    Finding,
    Kind,
    failing_memory_rules,
    find_ignored,
    find_overridden,
    silent_rules,
    watched_rules,
)
from wiki.models import Signal
from wiki.selectors import stats
from wiki.selectors.signals import standing_signals
from wiki.serializers.signals import SignalSerializer
from wiki.services.tallies import fold_firings

Status = Signal.Status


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


def review_new_firings(project_id: str) -> None:
    if changed := fold_firings(project_id):
        _review_rules(project_id, changed)
        sync_signals(project_id, Kind.NEVER_FIRES, [], among=changed)


def review_project(project_id: str) -> None:
    """Also what no firing announces: a rule was changed, time has passed, a memory rule failed."""
    changed = fold_firings(project_id)
    flagged = standing_signals(project_id).filter(kind__in=[Kind.IGNORED, Kind.OVERRIDDEN])
    _review_rules(project_id, changed | set(flagged.values_list("key", flat=True)))
    sync_signals(project_id, Kind.NEVER_FIRES, silent_rules(project_id))
    sync_signals(project_id, Kind.MEMORY_RULE_FAILING, failing_memory_rules(project_id))


def _review_rules(project_id: str, rule_ids: Collection[str]) -> None:
    rules = list(watched_rules().filter(pk__in=rule_ids).exclude(mode="observe"))
    counts = stats.counts_by_rule(project_id, rule_ids, days=STALE_AFTER.days + 1)
    ignored = (find_ignored(project_id, rule) for rule in rules if counts[rule.pk].ignored >= IGNORED_TO_STAY)
    beaten = (find_overridden(project_id, r) for r in rules if counts[r.pk].overridden >= OVERRIDDEN_TO_OPEN)
    sync_signals(project_id, Kind.IGNORED, filter(None, ignored), among=rule_ids)
    sync_signals(project_id, Kind.OVERRIDDEN, filter(None, beaten), among=rule_ids)
