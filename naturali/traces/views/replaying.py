"""Replay with today's rules: the recorded turn as a form, which a person may edit first."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from django import forms
from django.http import HttpResponse

from naturali.core.actor import Can
from naturali.core.ids import new_id
from naturali.traces.forms import CallForm, CallForms, TurnForm
from naturali.traces.payloads import as_file
from naturali.turns.messages import CallRequest
from naturali.turns.models import Generation, ToolCall
from naturali.turns.replay import ReplayCall, Script, recorded_script, replay_turn
from naturali.turns.selectors import access_trace
from naturali.web.forms import bind, service_errors
from naturali.web.pages import PageRequest, crumb, page, redirect_to, render_page


@page(Can.REVIEW)
def replay(request: PageRequest, trace_id: str) -> HttpResponse:
    turn = access_trace(request.actor, trace_id)
    if turn.erased_at:
        return redirect_to(request, "traces:detail", trace_id)  # which says so
    script = recorded_script(turn)
    form = bind(request, TurnForm, initial={"user_text": script.user_text, "reply": script.reply})
    data = request.POST if request.method == "POST" else None
    calls = CallForms(data, initial=list(map(_as_fields, script.calls)), prefix="calls")
    if form.is_valid() and calls.is_valid():
        with service_errors(form):
            edited = _edited_calls(turn, calls)
            script = Script(form.cleaned_data["user_text"], edited, form.cleaned_data["reply"])
            replayed = replay_turn(actor=request.actor, generation_id=turn.pk, script=script)
            return redirect_to(request, "traces:detail", replayed.trace_id)
    context = {
        "title": "Replay with today’s rules",
        "subtitle": "Edit anything, or nothing. No model or tool is called, no approval is filed and "
        "nothing is remembered.",
        "breadcrumbs": [
            crumb(request, "Traces", "traces:list"),
            crumb(request, "Trace", "traces:detail", trace_id),
        ],
        "turn": turn,
        "form": form,
        "calls": calls,
    }
    status = 422 if data is not None and not calls.is_valid() else None
    return render_page(request, "traces/replay.html", context, status=status)


def _as_fields(call: ReplayCall) -> dict[str, Any]:
    return {
        "name": call.request.name,
        "arguments": as_file(call.request.arguments),
        "result": "" if call.result is None else as_file(call.result),
        "is_error": call.is_error,
    }


def _edited_calls(turn: Generation, calls: "forms.BaseFormSet[CallForm]") -> list[ReplayCall]:
    recorded = dict(zip(calls.initial_forms, turn.calls.all(), strict=False))
    # An added call that is given a taken place goes before the call that had it.
    kept = sorted(calls.ordered_forms, key=lambda form: (_place(form), form in recorded))

    def message_of(form: CallForm) -> object:
        """An added call has a message to itself."""
        return recorded[form].batch if form in recorded else form.prefix

    edited = []
    for _, together in groupby(kept, key=message_of):
        edited += _one_message([(form, recorded.get(form)) for form in together])
    return edited


def _place(form: CallForm) -> float:
    """A call without a number goes last."""
    if form.cleaned_data["ORDER"] is None:
        return float("inf")
    return float(form.cleaned_data["ORDER"])


def _one_message(batch: Sequence[tuple[CallForm, ToolCall | None]]) -> list[ReplayCall]:
    """Calls that were made in one message stay so: none of them can have seen another's result."""
    calls = []
    for form, recorded in batch:
        fields = form.cleaned_data
        request = CallRequest(new_id("call"), fields["name"], fields["arguments"], parallel_calls=len(batch))
        if recorded:
            request = replace(request, id=recorded.call_id, assistant_text=recorded.assistant_text)
        calls.append(ReplayCall(request, fields["result"] or None, fields["is_error"]))
    return calls
