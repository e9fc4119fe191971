import json
from datetime import UTC, datetime, timedelta

import pytest

from memory.ingestion import extractor, screening
from memory.services.runs import queue_rules
from memory.services.writing import Fact, write_memory
from naturali.agents.services.agents import update_agent
from naturali.agents.services.providers import create_provider
from naturali.core import clock
from naturali.turns.doors import Door
from tests.support.http import failure

NOTHING = {"candidates": 0, "created": 0, "superseded": 0, "skipped": 0}


def facts(*contents):
    return json.dumps({"facts": contents})


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(extractor, "PAUSES_SECONDS", (0, 0))


def test_a_fact_is_stored_for_the_turns_owner_with_a_rule_assertion(rule, model, finish, store, agent):
    model.say(facts({"content": "User prefers email", "tags": {"kind": "preference"}}))
    turn = finish(tenant="acme")
    memory, assertion = store.memories.get(), store.assertions.get()
    assert (memory.content, memory.tags) == ("User prefers email", {"kind": "preference"})
    assert memory.owner == ("acme", "ana")
    assert (assertion.mechanism, assertion.rule_id, assertion.principal_id) == ("rule", rule.id, agent.id)
    assert turn.extraction == {rule.id: NOTHING | {"candidates": 1, "created": 1}}
    assert "tools" not in model.requests[0]


@pytest.mark.parametrize(
    "answer",
    [
        '```json\n{"facts": ["User prefers email"]}\n```\nHope that helps.',
        '<think>Maybe {"facts": ["User likes drafts"]}</think>{"facts": ["User prefers email"]}',
        'As in [1] and ["the turn"]: {"facts": [{"content": "User prefers email"}]}',
        'Here you are: ["User prefers email", "", null, 7, {"text": "?"}]',
    ],
)
def test_the_real_facts_are_found_however_they_are_wrapped(rule, model, finish, kept, answer):
    model.say(answer)
    finish()
    assert kept() == ["User prefers email"]


def test_a_fact_loses_only_what_cannot_be_stored(rule, model, finish, kept):
    model.say(facts("User signs with ```code``` and 🎉\ud83d\x00!"))
    finish("I sign with code.")
    assert kept() == ["User signs with ```code``` and 🎉!"]


def test_summaries_tell_a_failure_from_nothing_found(rule, model, finish):
    model.say(*[failure(500)] * 3, facts())
    failed, empty = finish(), finish()
    assert failed.status == empty.status == "completed"
    assert "500" in failed.extraction[rule.id].pop("error")
    assert failed.extraction == empty.extraction == {rule.id: NOTHING}


def test_a_hiccup_is_retried_at_once(rule, model, finish, kept):
    model.say(failure(429), facts("User prefers email"))
    finish()
    assert kept() == ["User prefers email"]


def test_an_outage_is_retried_later_and_leaves_one_step(rule, model, finish, kept, run_jobs):
    model.say(*[failure(503)] * 3, facts("User prefers email"))
    turn = finish()
    assert kept() == []
    with clock.starting_at(clock.now() + timedelta(minutes=2)):
        run_jobs()
    turn.refresh_from_db()
    assert turn.extraction == {rule.id: NOTHING | {"candidates": 1, "created": 1}}
    assert not turn.steps.get(kind="memory.rule").failed


def test_a_refusal_is_not_retried(rule, model, finish, run_jobs):
    model.say(failure(401))
    finish()
    with clock.starting_at(clock.now() + timedelta(days=1)):
        run_jobs()
    assert len(model.requests) == 1


def test_a_model_that_takes_no_temperature_is_asked_without(rule, model, finish, kept):
    model.say(failure(400, "Unsupported value: 'temperature'"), facts("User prefers email"))
    finish()
    assert kept() == ["User prefers email"]
    assert "temperature" not in model.requests[1]


def test_what_the_assistant_repeats_is_not_stored_again(actor, agent, store, rule, model, finish, kept):
    write_memory(actor=actor, store_id=store.id, fact=Fact("Uses a Pixel"))
    wordings = [
        "Uses a Pixel",
        "User owns a Pixel phone",
        "The user's phone is a Pixel",
        "Has a Google Pixel",
    ]
    for wording in wordings * 5:
        model.say(facts(wording))
        finish("thanks", "You are welcome! Enjoy your Pixel.")
    assert kept() == ["Uses a Pixel"]


def test_it_sees_this_turn_only(actor, agent, store, rule, model, play, run_jobs):
    write_memory(actor=actor, store_id=store.id, fact=Fact("Ana's phone is a Pixel"))
    agent.knowledge_config = {"memory_store_ids": [store.id]}
    history = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "I live in Lyon."},
        {"role": "assistant", "content": "Lovely."},
        {"role": "user", "content": "Which phone is mine?"},
    ]
    turn = play(history)
    turn.turn.add_instructions("Never discuss rivals.")
    turn.call("lookup_order", {"order_id": "A1"}, "a tool's result")
    turn.reply("Let me see.")
    model.say(facts())
    run_jobs()
    assert "Pixel" in turn.turn.transcript.context
    assert model.prompt().endswith("user: Which phone is mine?\nassistant: Let me see.")
    assert not any(
        text in model.prompt() for text in ("Pixel", "Be brief", "Lyon", "rivals", "tool's result")
    )


def test_an_imported_turn_is_read_on_request_with_its_own_date(rule, model, finish, store, run_jobs):
    day = datetime(2025, 3, 10, 9, tzinfo=UTC)
    turn = finish("The parcel came yesterday.", door=Door.IMPORT, occurred_at=day)
    assert model.requests == []
    model.say(facts("User's parcel came on 2025-03-09"))
    queue_rules(turn)
    queue_rules(turn)
    run_jobs()
    assert len(model.requests) == 1
    assert "2025-03-10" in model.prompt()
    assert f"{clock.now():%Y-%m-%d}" not in model.prompt()
    assert store.memories.get().asserted_at == day


def test_a_prompt_replaces_the_task_and_may_ask_for_the_assistants_words(
    add_rule, default_provider, model, finish, kept
):
    add_rule(prompt="List what the assistant promised.")
    model.say(facts("Assistant promised a voucher", "The voucher's PIN is 4821"))
    finish("Hm.", "I will send a voucher.")
    assert model.prompt().startswith("List what the assistant promised.")
    assert extractor.TASK not in model.prompt()
    assert kept() == ["Assistant promised a voucher"]


def test_the_model_is_the_rules_else_its_providers_else_the_agents(actor, add_rule, hosted_agent, model):
    fields = {"name": "Other", "provider": "custom", "default_model": "small", "base_url": model.url}
    other, own = create_provider(actor=actor, fields=fields), hosted_agent.ai_provider
    assert extractor.choose_model(add_rule(), hosted_agent) == (own, "scripted")
    agent = update_agent(actor=actor, agent_id=hosted_agent.id, fields={"model": "large"})
    assert extractor.choose_model(add_rule(), agent) == (own, "large")
    assert extractor.choose_model(add_rule(model="tiny"), agent) == (own, "tiny")
    assert extractor.choose_model(add_rule(ai_provider_id=other.id), agent) == (other, "small")
    assert extractor.choose_model(add_rule(ai_provider_id=other.id, model="tiny"), agent) == (other, "tiny")


def test_without_a_provider_the_summary_says_what_to_do(add_rule, finish):
    rule = add_rule()
    assert "no AI provider" in finish().extraction[rule.id]["error"]


def test_secrets_reach_neither_the_store_nor_the_trace(rule, model, finish, kept, store):
    email = {"content": "User prefers email", "tags": {"password": "hunter2", "kind": "preference"}}
    model.say(facts("User signs in with hunter2.", "User pays with 4242 4242 4242 4242", email))
    turn = finish("My password is hunter2, I pay with 4242 4242 4242 4242 and I prefer email.")
    step = turn.steps.get(kind="memory.rule")
    assert kept() == ["User prefers email"]
    assert store.memories.get().tags == {"kind": "preference"}
    assert step.data["dropped"] == [screening.CREDENTIAL] * 2
    assert "hunter2" not in str(step.data)


@pytest.mark.parametrize(
    "fact",
    [
        "User's password is swordfish",
        "User's password for the shop account is 'open sesame'",
        "User changed their password to Tr0ub4dor",
        "User's PIN is 4821",
        "CVV 123",
        "User's card is 1234-5678-9012-3456",
        "User pays with 378282246310005",
        "User pays with ４２４２４２４２４２４２４２４２",
        "User's API key: abcdef",
        "User works with sk-proj-a1B2c3D4e5F6g7H8",
        "User connects to postgres://ana:s3cret@db.example.com",
        "Her password is long winter river stone",
        "Pays with 4111 1111 1111 1111 123",
        "Pays with 5555 5555 5555 4444 09/28",
        "The wifi password at the clinic is sunflower",
        "Password for the portal: sunflower",
        "Alarm code is 4821",
        "Login: ana / pw: S3cret!",
        "User's new password will be Blue42sky",
        "Password - Blue42sky",
        "Uses Blue42sky as password",
        "Password (portal): Blue42sky",
        "Her portal password, Blue42sky, expires soon",
        "Password is Running",
    ],
)
def test_credentials_are_recognised(fact):
    assert screening.holds_credential(fact)


@pytest.mark.parametrize(
    "fact",
    [
        "User forgot their password",
        "User's password was reset on 3 May",
        "User's password is not working",
        "User uses a password manager",
        "User's card ends in 4242",
        "User's order is 1234567890123456",
        "User's phone number is +49 151 2345 67890",
        "User bought an enamel pin for their daughter",
        "User's secret ingredient is cardamom",
        "Password is case-sensitive",
        "The phone's IMEI is 356938035643809",
        "Forgot her password, 3rd time this week",
        "The password is wrong again",
        "The pin in her left hip is healing",
        "Her password will be reset tomorrow",
        "Needs the gate code to enter",
    ],
)
def test_facts_near_a_credential_are_kept(fact):
    assert not screening.holds_credential(fact)


def test_remarks_questions_and_copied_examples_are_dropped(rule, model, finish, kept):
    junk = ["User", "Am I allergic?", "User teaches cello."]
    model.say(
        facts(
            *junk, "User greeted the assistant", "The assistant offered help", "None", "User has an allergy"
        )
    )
    finish("Hello! I am allergic.", "Sorry about your allergy.")
    assert kept() == ["User has an allergy"]
