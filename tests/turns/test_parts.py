"""Shared parts read back exactly, belong to one owner, and go when their last turn does."""

import json
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from naturali.core import clock
from naturali.traces.tasks import delete_old_traces
from naturali.turns import pipeline
from naturali.turns.models import Generation, Part, Transcript
from naturali.turns.parts.formats import LINES, OBJECT
from naturali.turns.parts.trees import Trees, text_under
from naturali.turns.replay import replay_turn
from naturali.turns.services.deleting import delete_turns
from naturali.turns.turn import Turn
from tests.support.http import call, calls
from tests.support.storage import TOOLS, Doors, copies_of, exchanges, orphans, parts_of, prose, said
from tests.support.turns import SHOP_TOOLS

SECRET = "My parcel is behind the blue door"


def delete(*turns):
    delete_turns(project_id=turns[0].project_id, generation_ids=[turn.id for turn in turns])


def stored(turn):
    return Transcript.objects.get(pk=turn.id)


@given(st.lists(st.sampled_from("abc") | st.text(min_size=1), min_size=1, max_size=60))
def test_a_tree_reads_as_its_pieces(pieces):
    trees = Trees("ana")
    assert text_under(trees.add(pieces), trees.nodes) == "".join(pieces)


def test_a_history_that_only_repeats_itself_is_no_deeper_than_python_can_read():
    trees = Trees("ana")
    assert text_under(trees.add(["yes"] * 10_000), trees.nodes) == "yes" * 10_000


@pytest.mark.parametrize("ending", ["", ". ", "\n", "\\n", "},"])
def test_a_long_value_is_cut_and_reads_the_same(ending):
    prompt = said("system", prose("long", 20_000).replace("please", ending) + ending)
    for format, value in [(LINES, [prompt]), (OBJECT, prompt)]:
        pieces = format.write(value)
        assert len(pieces) > 3 and all(pieces)
        assert format.read("".join(pieces)) == value


def test_odd_json_comes_back_as_it_was_sent(play):
    odd = [
        {
            "content": 'line\nfeed \u2028 \x85 \x00 \ud83d é 🙂 \\n "',
            "role": "assistant",
            "z": 1.0,
            "a": [10**30, 1e-7],
        },
        {"role": "user", "content": None, "": {}, "flag": True},
        {"role": "user", "content": None, "": {}, "flag": 1},
        said("user", "Hello"),
        {"content": "Hello", "role": "user"},
        said("user", "Bye"),
    ]
    assert json.dumps(stored(play(odd).generation).input) == json.dumps(odd)


OWNERS = [
    {"end_user": "ana"},
    {"end_user": "ben"},
    {"end_user": "ana", "tenant": "acme"},
    {"tenant": "acme"},
    {"conversation": "unnamed"},
    {"conversation": "another"},
    {},
]


def test_owners_share_nothing(api, play, outsider):
    api.post("rules", {"trigger": {"type": "always"}, "action": "Be brief."})
    turns = [play(SECRET, **owner).reply() for owner in OWNERS]
    abroad = outsider.api.post("agents", {"name": "Support"})["id"]
    begun = outsider.api.post("turns", {"agent_id": abroad, "messages": [said("user", SECRET)]})
    turns.append(Generation.objects.get(pk=begun["id"]))
    assert sum(len(parts_of(turn)) for turn in turns) == len(parts_of(*turns))
    assert copies_of(SECRET) == len(turns)


def test_one_end_user_shares_across_conversations(play):
    first, second = (play(SECRET, end_user="ana", conversation=name).reply() for name in "ab")
    assert parts_of(first) == parts_of(second)


def test_erasing_leaves_no_part_and_no_id_that_their_words_or_name_would_give_again(
    api, actor, hosted_agent, model, play
):
    def talk(conversation):
        Doors(api, hosted_agent, model).gateway([(SECRET, "Noted."), ("And?", "No more.")], end_user="ana")
        unnamed = play(SECRET, conversation=conversation).reply()
        replay_turn(actor=actor, generation_id=unnamed.id)
        play("It is me", conversation=conversation, end_user="ana").reply()

    others = [play(SECRET, **owner).reply() for owner in ({"end_user": "ben"}, {})]
    talk("before")
    hers = set(Part.objects.values_list("id", flat=True)) - parts_of(*others)

    api.post("end-users/erase", {"end_user": "ana"})

    assert not Part.objects.filter(pk__in=hers).exists()
    assert (copies_of(SECRET), orphans()) == (2, set())
    assert [stored(turn).input for turn in others] == [[said("user", SECRET)]] * 2
    erased = [stored(turn) for turn in Generation.objects.exclude(erased_at=None)]
    assert len(erased) == 5
    assert all(each.tool_names and not (each.input or each.output) for each in erased)
    talk("after")
    assert stored(Generation.objects.latest("created_at")).input == [said("user", "It is me")]


def test_retention_keeps_what_a_later_turn_holds_and_nothing_else(api, project, hosted_agent, model):
    api.patch(api.base, {"trace_retention_days": 1})
    doors, pairs = Doors(api, hosted_agent, model), exchanges(6)
    doors.gateway(pairs, prompt=lambda history: history[-5:])
    *old, kept = Generation.objects.order_by("created_at")
    long_ago = clock.now() - timedelta(days=2)
    Generation.objects.exclude(pk=kept.pk).update(created_at=long_ago, occurred_at=long_ago)
    trace = api.get(f"traces/{kept.trace_id}")

    delete_old_traces.function(project.id)

    assert api.get(f"traces/{kept.trace_id}") == trace
    assert [copies_of(question) for question, _ in pairs] == [0, 0, 0, 1, 1, 1]
    assert (len(old), Generation.objects.count(), orphans()) == (5, 1, set())
    with clock.starting_at(clock.now() + timedelta(days=2)):
        delete_old_traces.function(project.id)
    assert not Part.objects.exists()


def test_turns_outlive_their_conversation_and_agent_but_not_their_project(api, agent, play):
    turn = play(SECRET, conversation="c").reply()
    api.delete(f"conversations/{turn.conversation_id}")
    api.delete(f"agents/{agent.id}")
    assert (stored(turn).input, orphans()) == ([said("user", SECRET)], set())
    api.delete(api.base)
    assert not Part.objects.exists()


def test_a_turn_cannot_be_deleted_past_its_parts(play):
    turn = play(SECRET).reply()
    with pytest.raises(IntegrityError), transaction.atomic():
        turn.delete()
        connection.check_constraints()


def test_a_turn_that_changes_as_it_goes_leaves_nothing_behind(api, hosted_agent, model):
    api.post("rules", {"trigger": {"type": "always"}, "action": "Be brief."})
    api.post("rules", {"trigger": {"type": "event", "name": "tool.failed"}, "action": "Apologise."})
    model.say(*(calls(call("lookup_order", {"order_id": str(number)})) for number in range(3)), "Sorry.")
    history, path = [said("user", SECRET)], f"agents/{hosted_agent.id}/openai/chat/completions"
    for minute in range(4):
        body = {"messages": [said("system", f"Minute {minute}"), *history], "tools": [*SHOP_TOOLS, *TOOLS]}
        history.append(api.post(path, body)["choices"][0]["message"])
        for made in history[-1].get("tool_calls", []):
            history.append({"role": "tool", "tool_call_id": made["id"], "content": "Error: no such order"})

    turn = Generation.objects.get()
    steps = [
        step["data"] for step in api.get(f"traces/{turn.trace_id}")["steps"] if step["kind"] == "turns.model"
    ]
    assert [{**step["parameters"], "messages": step["messages"]} for step in steps] == model.requests
    assert [step["messages"][0]["content"][:8] for step in steps[:3]] == ["Minute 0", "Minute 1", "Minute 2"]
    assert "Apologise." in stored(turn).instructions
    assert (copies_of(SECRET), orphans()) == (1, set())
    assert copies_of("Be brief.") == 1 + 4  # the turn's instructions, and each of its system prompts
    delete(turn)
    assert not Part.objects.exists()


def test_a_reader_whose_value_has_been_replaced_gets_the_new_one(play):
    played = play()
    played.turn.transcript.output = [said("assistant", "A draft")]
    played.turn.note_changed("output")
    played.turn.flush()
    reader = stored(played.generation)
    pipeline.complete_turn(Turn.load(played.turn.id), [said("assistant", "The reply")])
    assert copies_of("A draft") == 0
    assert reader.output == [said("assistant", "The reply")]


def test_output_whose_save_was_rolled_back_is_saved_by_the_next(play):
    turn = play().turn
    turn.transcript.output.append(said("assistant", SECRET))
    with transaction.atomic():
        turn.note_changed("output")
        turn.flush()
        transaction.set_rollback(True)
    pipeline.fail_turn(turn, "It broke.")
    assert stored(turn).output == [said("assistant", SECRET)]


def test_the_trace_of_a_long_turn_grows_with_what_is_new(api, hosted_agent, model):
    model.say(*(calls(call("lookup_order", {"order_id": str(number)})) for number in range(6)), "Done.")
    history, path = [said("user", "Fix it")], f"agents/{hosted_agent.id}/openai/chat/completions"
    for number in range(7):
        body = {"messages": [said("system", "Be careful. " * 50_000), *history], "tools": SHOP_TOOLS}
        history.append(api.post(path, body)["choices"][0]["message"])
        for made in history[-1].get("tool_calls", []):
            history.append({"role": "tool", "tool_call_id": made["id"], "content": f"Result {number}"})

    trace = api.get(f"traces/{Generation.objects.get().trace_id}")
    steps = [step["data"] for step in trace["steps"] if step["kind"] == "turns.model"]
    assert ["only_what_is_new" in step for step in steps] == [False] * 2 + [True] * 5
    assert (steps[-1]["messages"], steps[-1]["parameters"]) == (model.requests[-1]["messages"][-2:], {})
    assert len(json.dumps(trace)) < 3 * 600_000
