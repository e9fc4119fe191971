"""A client resends what got no answer. Its conversation holds each message once."""

from naturali.turns.pipeline import fail_turn


def user(*texts):
    return [{"role": "user", "content": text} for text in texts]


def stored(played):
    return list(played.generation.conversation.messages.values_list("content", flat=True))


def test_input_that_a_failed_or_running_turn_stored_is_not_stored_again(play):
    fail_turn(play("Hello?", conversation="a").turn, "The provider is away.")
    play("Hello?", conversation="a")
    play(user("Hello?", "Anyone?"), conversation="a")
    last = play(user("Hello?", "Anyone?", "Hello?"), conversation="a")
    assert stored(last) == ["Hello?", "Anyone?", "Hello?"]


def test_the_same_words_after_a_completed_turn_are_a_new_message(play):
    play("Yes", conversation="a").reply("")
    play("Yes", conversation="a").reply("Sure?")
    assert stored(play("Yes", conversation="a")) == ["Yes", "Yes", "Sure?", "Yes"]
