import pytest

from naturali.turns.facts import Call, TurnFacts
from wiki.checks import CHECKS
from wiki.engine.keywords import find_phrase
from wiki.engine.salience import MAX_TOKENS, cost_of
from wiki.engine.text import split_message

STORY = [f"On day {day} I waited at home for the driver, but nobody came to the door." for day in range(260)]


@pytest.mark.parametrize("place", [0, 1, 130, 258, 260])
@pytest.mark.parametrize("wish", ["Please close my account.", "The lamp arrived broken."])
def test_a_request_anywhere_in_a_long_email_is_a_part_of_its_own(place, wish):
    message = " ".join([*STORY[:place], wish, *STORY[place:]])

    whole, *parts = split_message(message)

    assert whole == message
    assert wish in parts


def test_a_request_is_chosen_before_other_sentences_that_are_as_unusual():
    words = [f"{one}{two}{three}" for one in "bcdfghjk" for two in "aeiou" for three in "lmnprstv"]
    story = [f"The {word}a {word}e was a {word}o." for word in words]

    assert "Could you close my account?" in split_message(
        " ".join([*story[:150], "Could you close my account?", *story[150:]])
    )


@pytest.mark.parametrize(
    "message",
    [" ".join(STORY * 200), " ".join(STORY).replace(".", ""), " ".join(map(str, range(9000))), "x" * 200_000],
    ids=["4 MB", "no full stops", "figures", "one word"],
)
def test_no_message_has_more_to_embed_than_the_limit(message):
    _, *parts = split_message(f"{message} so close my account")

    assert sum(map(cost_of, parts)) <= MAX_TOKENS
    assert parts[-1].endswith("account")


@pytest.mark.parametrize("before", [49_990, 49_997, 50_000, 150_000])
def test_a_phrase_is_found_at_any_place_in_a_long_text(before):
    text = f"{'x' * 9} " * (before // 10) + " " * (before % 10) + "close my accounts " + "and so on " * 10_000

    assert find_phrase(text, ("close my account",)) == "close my account"
    assert find_phrase(text, ("close my order",)) is None


@pytest.mark.parametrize("check", [{"type": "user_agrees"}, {"type": "user_says", "phrases": ["go ahead"]}])
def test_consent_is_read_from_the_whole_message_or_left_to_a_person(check):
    def decide(pasted):
        message = f"{' '.join(STORY * pasted)} Yes, go ahead."
        return CHECKS.read(check).decide(Call("pay", {}), TurnFacts(message))

    assert decide(pasted=1).passed is not None
    assert decide(pasted=6).passed is None
    assert "more than 100,000 characters" in decide(pasted=6).evidence
