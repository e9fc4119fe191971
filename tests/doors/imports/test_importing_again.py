"""A conversation that meets what is already here: the same one, grown, shorter, or another with its id."""

import json
from importlib import import_module

import pytest
from django.apps import apps

from naturali.agents.models import Conversation
from naturali.doors.imports.layouts.records import digest_of
from naturali.doors.imports.reading import read_conversations
from naturali.doors.models import ImportedConversation
from naturali.doors.services.importing import import_conversations
from naturali.turns import pipeline
from naturali.turns.models import CountedCall, Generation
from naturali.turns.services.deleting import delete_turns
from tests.support.http import call, calls
from wiki.models import Firing
from wiki.services.verdicts import correct_verdict


def user(text, **more):
    return {"role": "user", "content": text, **more}


def agent_says(text, **more):
    return {"role": "assistant", "content": text, **more}


def used(tool, id="c"):
    return [calls(call(tool, {"room": 4}, id)), {"role": "tool", "tool_call_id": id, "content": "done"}]


STAY = [
    *(user("Is room 4 free?"), *used("find_room"), agent_says("It is.")),
    *(
        user("Book it"),
        agent_says("One moment."),
        *used("check_card"),
        *used("book_room"),
        agent_says("Booked."),
    ),
    *(user("Thanks"), user("Bye"), agent_says("Goodbye.")),
]
OTHER = [user("Where do I park?"), agent_says("Behind the house.")]
NEW, SKIPPED = {"imported": 1}, {"skipped": 1}
GROWN, DIFFERENT, ERASED = NEW | {"extended": 1}, NEW | {"different": 1}, SKIPPED | {"erased": 1}


def row(messages, id="1", **more):
    return {"id": id, "messages": messages, **more}


def nameless(messages, **more):
    return row(messages, f"{len(messages):032x}", id_is_made_up=True, **more)


def held(external_id="1"):
    """All that a conversation's pages and backtests read."""
    conversation = Conversation.objects.get(external_id=external_id)
    turns = [
        (
            (turn.user_text, turn.output_text, turn.status, turn.number),
            list(turn.calls.values_list("name", "outcome", "position", "message_index")),
            sorted(turn.firings.values_list("rule_id", "verdict")),
            sorted(turn.steps.values_list("kind", flat=True)),
        )
        for turn in conversation.generations.order_by("created_at")
    ]
    said = " ".join(conversation.messages.values_list("content", flat=True)).split()
    return turns, said, CountedCall.objects.filter(conversation_id=conversation.pk).count()


def delete(turns):
    delete_turns(project_id=turns[0].project_id, generation_ids=[turn.pk for turn in turns])


def as_the_first_release_left_them():
    ImportedConversation.objects.all().delete()
    import_module("naturali.doors.migrations.0003_know_earlier_imports").note_imported_conversations(
        apps, None
    )


def test_wherever_a_log_was_cut_the_rest_makes_it_what_one_import_would_have(api, send):
    for check in ({"type": "calls", "tools": ["book_room"]}, None):
        trigger = {"type": "keyword", "phrases": ["book"]}
        api.post("rules", {"trigger": trigger, "action": f"Book it, {bool(check)}.", "check": check})
    send(row(STAY, "whole"))
    assert Firing.objects.filter(verdict="followed").count() == 1
    for cut in range(1, len(STAY)):
        send(row(STAY[:cut], str(cut)))
        begun = set(Generation.objects.values_list("pk", flat=True))
        assert send(row(STAY, str(cut)))["extended"] == 1
        assert held(str(cut)) == held("whole"), cut
        assert begun <= set(Generation.objects.values_list("pk", flat=True))
        assert send(row(STAY[:cut], str(cut)), row(STAY, str(cut))) == {"skipped": 2}


def test_a_persons_verdict_stands_when_a_later_log_finishes_its_turn(api, send, reviewer):
    check = {"type": "calls", "tools": ["book_room"]}
    api.post(
        "rules", {"trigger": {"type": "keyword", "phrases": ["book"]}, "action": "Book.", "check": check}
    )
    send(row(STAY[: STAY.index(agent_says("One moment.")) + 1]))
    correct_verdict(
        actor=reviewer.actor, firing_id=Firing.objects.get().pk, verdict="ignored", note="Too slow"
    )
    assert send(row(STAY))["extended"] == 1
    firing = Firing.objects.get()
    assert (firing.verdict, firing.decided_by, firing.evidence) == ("ignored", "person", "Too slow")


def test_another_conversation_with_the_same_id_is_kept_beside_it_once(send):
    send(row(STAY[:4]))
    assert send(row(OTHER), dry_run=True) == send(row(OTHER)) == DIFFERENT | {"turns": 1}
    assert send(row(OTHER), row(STAY[:4])) == {"skipped": 2}
    assert send(row([*OTHER, user("Is it free?"), agent_says("Yes.")])) == GROWN | {"turns": 1}
    assert [len(held(id)[0]) for id in ("1", "1 (2)")] == [1, 2]


def test_one_id_several_times_in_a_file_is_foreseen_and_imported_alike(send):
    rows = [row(STAY[:4]), row(STAY), row(OTHER), row(STAY[:4]), row(OTHER)]
    expected = {"imported": 3, "extended": 1, "different": 1, "skipped": 2, "turns": 4}
    assert send(*rows, dry_run=True) == expected
    assert not Conversation.objects.exists()
    assert send(*rows) == expected


def test_call_ids_and_the_system_prompt_do_not_make_it_another(send):
    send(row([{"role": "system", "content": "It is 9:00."}, STAY[0], used("find_room", "x")[0]]))
    assert send(row([{"role": "system", "content": "It is 9:05."}, *STAY[:4]])) == GROWN | {"turns": 1}
    assert list(Generation.objects.get().calls.values_list("outcome", flat=True)) == ["succeeded"]


def test_spaces_and_the_form_of_accents_do_not_make_it_another(send):
    send(row([user("Is the caf\u00e9 open?\n"), agent_says("Yes.")]))
    assert send(row([user("Is the  cafe\u0301 open?\r\n"), agent_says("Yes. ")])) == SKIPPED


def test_the_same_id_and_words_of_another_agent_end_user_or_tenant_are_different(api, send):
    ana = row(OTHER, end_user="ana", tenant="acme")
    send(ana)
    second = api.post("agents", {"name": "Second"})["id"]
    for expected in (DIFFERENT | {"turns": 1}, SKIPPED):
        assert send(ana | {"end_user": "bo"}) == send(ana | {"tenant": "zenith"}) == expected
        assert send(ana, agent_id=second) == expected
    assert Conversation.objects.count() == 4


def test_an_end_user_who_is_named_later_can_be_erased(api, send):
    send(row(OTHER))
    assert send(row(OTHER, end_user="ana")) == SKIPPED
    api.post("end-users/erase", {"end_user": "ana"})
    assert Generation.objects.get().user_text == ""


@pytest.mark.parametrize("was_imported_first", [False, True])
def test_a_live_conversation_is_never_written_into(api, agent, send, was_imported_first):
    before = STAY[:4] if was_imported_first else []
    if before:
        send(row(before))
    turn = api.post("turns", {"agent_id": agent.id, "conversation_id": "1", "messages": OTHER[:1]})
    api.post(f"turns/{turn['id']}/complete", {"messages": OTHER[1:]}, expect=200)
    live = held()
    assert send(row([*before, *OTHER])) == SKIPPED
    longer = row([*before, *OTHER, user("Is it free?"), agent_says("Yes.")])
    assert send(longer)["different"] == 1
    assert send(longer) == SKIPPED
    assert held() == live


def test_rows_without_an_id_grow_by_their_content(send):
    assert send(nameless(STAY[:4])) == NEW | {"turns": 1}
    assert send(nameless(STAY)) == GROWN | {"turns": 2}
    assert send(nameless(STAY[:6]), nameless(STAY)) == {"skipped": 2}
    assert send(nameless([STAY[0], agent_says("No.")])) == NEW | {"turns": 1}


def test_rows_without_an_id_and_with_the_same_words_differ_by_owner_time_and_prompt(send):
    rows = [
        nameless(OTHER),
        nameless(OTHER, end_user="ana"),
        nameless(OTHER, created_at="2025-03-10T09:00:00Z"),
        nameless([{"role": "system", "content": "Be brief."}, *OTHER]),
        nameless([OTHER[0] | {"created_at": "2025-03-11T09:00:00Z"}, OTHER[1]]),
        nameless([OTHER[0] | {"created_at": "2025-03-12T09:00:00Z"}, OTHER[1]]),
    ]
    assert send(*rows, dry_run=True) == send(*rows) == {"imported": 6, "turns": 6}
    assert send(*rows) == {"skipped": 6}


def test_an_erased_conversation_does_not_come_back_and_keeps_no_other_out(api, send):
    send(row(OTHER, end_user="bo"), row(STAY[:4], end_user="ana"), nameless(STAY[:4], end_user="ana"))
    api.post("end-users/erase", {"end_user": "ana"})
    for again in (row(STAY, end_user="ana"), row(STAY), nameless(STAY, end_user="ana")):
        assert send(again) == ERASED
    assert send(row(OTHER, end_user="bo")) == SKIPPED
    assert send(row(OTHER, end_user="cy")) == DIFFERENT | {"turns": 1}
    assert not ImportedConversation.objects.exclude(tombstone="").exclude(outline="", opening="").exists()


def test_turns_that_retention_deleted_do_not_come_back_and_count_once(send):
    send(row(STAY[:8]))
    delete(list(Generation.objects.all()))
    assert send(row(STAY[:8])) == SKIPPED
    assert send(row(STAY)) == GROWN | {"turns": 2}
    turns, _, counted = held()
    assert ([turn[0][0] for turn in turns], counted) == (["Book it", "Bye"], 3)


@pytest.mark.parametrize("cut", [1, 4, 5, 8])
def test_what_the_first_release_imported_is_known_and_grows(send, cut):
    send(row(STAY, "whole"), row(STAY[:cut]), nameless(STAY[:cut], end_user="ana"))
    as_the_first_release_left_them()
    assert send(row(STAY[:cut]), row(STAY[:1]), row(STAY, "whole")) == {"skipped": 3}
    assert send(row(OTHER))["different"] == 1
    assert send(row(STAY), nameless(STAY, end_user="ana"))["extended"] == 2
    assert held() == held("whole")


def test_what_the_first_release_imported_is_known_by_its_texts_after_retention_or_stays_erased(api, send):
    send(row(STAY[:4]), row(OTHER, "2", end_user="ana"))
    api.post("end-users/erase", {"end_user": "ana"})
    delete(list(Generation.objects.all()))
    as_the_first_release_left_them()
    assert send(row(STAY[:4])) == SKIPPED
    assert send(row(OTHER, "2", end_user="ana")) == ERASED
    assert send(row(STAY)) == GROWN | {"turns": 2}


def in_a_file(*rows):
    return [each.conversation for each in read_conversations("\n".join(map(json.dumps, rows)))]


def import_as_the_first_release(send, *lists, **more):
    send(*(row(messages, digest_of(messages), **more) for messages in lists))
    as_the_first_release_left_them()


@pytest.mark.parametrize("names", [{"session_id": "s"}, {"uuid": "s"}, {}])
def test_a_row_that_the_first_release_knew_by_its_content_is_not_added_again(api, send, names):
    import_as_the_first_release(send, OTHER)
    of_ana = {"messages": OTHER, "user_id": "ana", "timestamp": 1741600000} | names
    assert send(*in_a_file(of_ana), dry_run=True) == send(*in_a_file(of_ana)) == SKIPPED
    assert send(*in_a_file(of_ana | {"messages": OTHER + STAY[:4]})) == GROWN | {"turns": 1}
    assert send(*in_a_file(of_ana | {"user_id": "bo"} | dict.fromkeys(names, "t"))) == NEW | {"turns": 1}
    assert api.post("end-users/erase", {"end_user": "ana"})["turns"] == 2
    assert send(*in_a_file(of_ana)) == ERASED


@pytest.mark.parametrize("second", [STAY[4:11], STAY[:11]])
def test_a_session_that_the_first_release_kept_in_rows_gains_only_its_new_turn(send, second):
    import_as_the_first_release(send, STAY[:4], second)
    rows = [{"session_id": "s", "messages": each} for each in (STAY[:4], second, OTHER)]
    assert send(*in_a_file(*rows[:2])) == SKIPPED
    assert send(*in_a_file(*rows)) == GROWN | {"turns": 1}
    assert send(*in_a_file(*rows)) == SKIPPED


def test_a_row_that_the_first_release_erased_does_not_come_back_under_its_session(api, send):
    send(row(OTHER, digest_of(OTHER), end_user="ana"))
    api.post("end-users/erase", {"end_user": "ana"})
    as_the_first_release_left_them()
    assert send(*in_a_file({"session_id": "s", "user": "ana", "messages": OTHER})) == ERASED


@pytest.mark.parametrize("erased", ["Zo\u00eb", "Zoe\u0308"])
def test_a_name_is_the_same_however_its_accents_are_saved(api, send, erased):
    joined, apart = ({"end_user": name, "tenant": name} for name in ("Zo\u00eb", "Zoe\u0308"))
    send(row(OTHER, **apart), *in_a_file(row(OTHER, "2", **apart)))
    assert Conversation.objects.get(external_id="2").end_user == joined["end_user"]
    assert send(row(OTHER, **joined)) == SKIPPED
    reply = api.post("end-users/erase", {"end_user": erased, "tenant": erased})
    assert (reply["turns"], reply["other_tenants"]) == (2, [])
    assert send(row(OTHER, **joined)) == ERASED


@pytest.fixture
def before_turn(monkeypatch):
    """Runs something once, between preparing the turn that answers this text and saving it."""

    def before_turn(text, happen):
        prepare, waiting = pipeline.prepare_turn, [happen]

        def prepare_then_happen(*, actor, request):
            prepared = prepare(actor=actor, request=request)
            if request.messages[-1]["content"] == text and waiting:
                waiting.pop()()
            return prepared

        monkeypatch.setattr(pipeline, "prepare_turn", prepare_then_happen)

    return before_turn


def test_an_interrupted_import_goes_on_where_it_stopped(send, owner, agent, before_turn):
    send(row(STAY, "whole"))
    before_turn("Book it", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        import_conversations(actor=owner.actor, agent=agent, conversations=[row(STAY)])
    assert send(row(STAY)) == NEW | {"turns": 2}
    assert held() == held("whole")


@pytest.mark.parametrize("text", ["Is room 4 free?", "Book it"])
def test_an_import_that_another_overtakes_adds_nothing_twice(send, owner, agent, before_turn, text):
    send(row(STAY, "whole"))
    before_turn(
        text, lambda: import_conversations(actor=owner.actor, agent=agent, conversations=[row(STAY[:8])])
    )
    assert send(row(STAY))["imported"] == 1
    assert (held(), Conversation.objects.count()) == (held("whole"), 2)


def test_erasing_stops_an_import_that_is_under_way(api, send, owner, agent, before_turn):
    before_turn("Book it", lambda: api.post("end-users/erase", {"end_user": "ana"}))
    tally = import_conversations(actor=owner.actor, agent=agent, conversations=[row(STAY, end_user="ana")])
    assert tally.erased == 1
    assert list(Generation.objects.values_list("user_text", flat=True)) == [""]


def minute(number, messages):
    return [each | {"created_at": f"2025-03-10T09:0{number}:00Z"} for each in messages]


FIRST, YES = STAY[:4], [user("Yes"), agent_says("Done.")]
FIRST_AS_TEXT = [FIRST[0], FIRST[-1]]


@pytest.mark.parametrize(
    "pieces",
    [
        [minute(1, FIRST), minute(2, YES), minute(3, YES)],
        [minute(3, YES), minute(1, FIRST), minute(2, YES)],
        [minute(1, FIRST), FIRST + minute(2, YES), FIRST + YES + minute(3, YES)],
        [minute(1, FIRST), FIRST_AS_TEXT + minute(2, YES), YES + minute(3, YES)],
        [minute(1, FIRST), minute(2, FIRST + YES), minute(3, YES)],
        [minute(1, FIRST[:2]), minute(2, YES), minute(1, FIRST), minute(3, YES)],
        [FIRST_AS_TEXT + minute(2, YES), minute(1, FIRST), minute(3, YES)],
        [minute(1, FIRST) + minute(2, YES), minute(3, YES)],
    ],
    ids=["own", "any order", "history", "text or window", "stamped", "late", "history first", "together"],
)
def test_the_pieces_of_a_session_give_each_turn_once(owner, agent, pieces):
    for piece in pieces * 2:
        import_conversations(actor=owner.actor, agent=agent, conversations=[row(piece) | {"is_piece": True}])
    turns = Conversation.objects.get().generations.order_by("occurred_at")
    assert [(each.occurred_at.minute, each.output_text, each.calls.count()) for each in turns] == [
        (1, "It is.", 1),
        (2, "Done.", 0),
        (3, "Done.", 0),
    ]


def test_the_preview_of_pieces_foresees_their_import(send):
    pieces = [row(piece, is_piece=True) for piece in (minute(1, FIRST), minute(2, YES), minute(1, FIRST))]
    expected = {"imported": 2, "extended": 1, "skipped": 1, "turns": 2}
    assert send(*pieces, dry_run=True) == send(*pieces) == expected


def test_a_preview_of_new_conversations_asks_the_database_once(send, django_assert_max_num_queries):
    with django_assert_max_num_queries(20):
        assert send(*(row(OTHER, str(id)) for id in range(40)), dry_run=True) == {"imported": 40, "turns": 40}


def test_a_preview_finds_what_is_here_by_any_of_its_marks(api, send):
    send(nameless(STAY[:4]), nameless(OTHER, end_user="ana"))
    api.post("end-users/erase", {"end_user": "ana"})
    our_id = Conversation.objects.get(end_user="", external_id__startswith="0").pk
    assert send(nameless(STAY), dry_run=True) == GROWN | {"turns": 2}
    assert send(nameless(OTHER + STAY, end_user="ana"), dry_run=True) == ERASED
    assert send(row(OTHER, our_id), dry_run=True) == DIFFERENT | {"turns": 1}
