"""A turn of an import costs what is new in it, and is recorded as if it had been read with all before it."""

import cProfile
import json
import pstats

import pytest

from naturali.doors.services import importing
from naturali.turns.models import Generation
from naturali.turns.series import Series
from naturali.turns.services.deleting import delete_turns
from tests.support.http import call, calls
from tests.support.storage import copies_of, orphans, prose, said
from wiki.models import Firing

CARD = "4242 4242 4242 4242"


def chat(id, turns, *, opening="", with_calls=True):
    messages = [said("system", "Be kind.")]
    for number in range(turns):
        messages.append(said("user", f"{opening if number == 0 else ''} Order {number} of {id}, please"))
        if with_calls:
            result = json.dumps({"order_id": number, "note": prose(f"{id} r{number}", 50)})
            messages.append(calls(call("lookup_order", {"order_id": number}, f"c{number}")))
            messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": result})
        messages.append(said("assistant", prose(f"{id} a{number}", 80)))
    return {"id": id, "messages": messages}


@pytest.mark.parametrize("shape", [{"with_calls": False}, {}, {"opening": f"My card is {CARD}."}], ids=str)
def test_a_late_turn_takes_no_more_function_calls_than_an_early_one(send, monkeypatch, shape):
    counts, add = [], importing._Player._add

    def counted(*arguments):
        with cProfile.Profile() as profile:
            add(*arguments)
        counts.append(pstats.Stats(profile).total_calls)

    monkeypatch.setattr(importing._Player, "_add", counted)
    send(chat("long", 36, **shape))
    assert min(counts[-8:]) < 1.05 * min(counts[12:20])  # by then, a turn reads its 20 latest messages


def record_of(conversation):
    turns = list(Generation.objects.filter(conversation__external_id=conversation).order_by("created_at"))
    assert [turn.previous for turn in turns] == [None, *turns[:-1]]
    firings = Firing.objects.order_by("created_at").values_list("rule_id", "verdict", "evidence")
    return [
        (turn.number, turn.transcript.input, turn.transcript.output, list(firings.filter(generation=turn)))
        for turn in turns
    ]


def test_handing_on_changes_no_record_and_no_verdict(api, send, monkeypatch):
    api.post("rules", {"text": "Always call lookup_order before issue_refund."})
    messages = chat("same", 3, opening=f"My card is {CARD}. Use Tulip-88x, please.")["messages"]
    for name, arguments in [
        ("issue_refund", {}),
        ("reset", {"new_password": "Tulip-88x"}),
        ("issue_refund", {}),
    ]:
        result = {"role": "tool", "tool_call_id": "c", "content": "done"}
        messages += [said("user", f"Now {name}"), calls(call(name, arguments, "c")), result]
        messages += [
            said("assistant", "What is your PIN?"),
            said("user", "4821"),
            said("assistant", "Thanks."),
        ]
    send({"id": "handed on", "messages": messages})
    monkeypatch.setattr(
        importing._Player, "_series", property(lambda _: Series(), lambda *_: None), raising=False
    )
    send({"id": "read anew", "messages": messages})

    assert record_of("handed on") == record_of("read anew")
    assert Firing.objects.filter(verdict="followed").count() == 4
    assert (copies_of("Tulip-88x"), copies_of(CARD), orphans()) == (0, 0, set())


def test_a_turn_keeps_its_whole_history_though_retention_deletes_those_before(project, send, monkeypatch):
    add = importing._Player._add

    def after_a_sweep(*arguments):
        delete_turns(
            project_id=project.id, generation_ids=list(Generation.objects.values_list("pk", flat=True))
        )
        add(*arguments)

    monkeypatch.setattr(importing._Player, "_add", after_a_sweep)
    recorded = chat("swept", 4, with_calls=False)
    send(recorded)
    assert Generation.objects.get().transcript.input == recorded["messages"][:-1]
    assert orphans() == set()
