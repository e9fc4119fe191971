import pytest

from naturali.turns.facts import Call, TurnFacts
from wiki.checks.user_agrees import UserAgrees
from wiki.checks.user_says import UserSays

YESES = """
yes
Yesss!!
YES PLEASE
y
"Yes"
**yes**
Sure, please delete it
sure please archive it
Ok, cancel it.
Okay, book the 9:15 one. Thanks!
Yes, cancel it
Yes, cancel that
Yes, stop my subscription.
no problem, go ahead
No worries, please proceed.
yes, I don't need it any more
yes i dont want the lamp anymore
Yes, it doesn’t fit.
Yes, the reason is "no longer needed".
Yep, ordered by mistake.
Go ahead and close the account
Please do.
Do it
Let's do it!
I confirm.
Confirmed
I agree to the terms.
You have my permission.
That's correct, thank you.
Sounds good to me
Absolutely
Of course
Fine by me.
👍
👍🏽 thanks
Yes 😊
Sí, por favor
Oui, allez-y
Ja, bitte stornieren
Sim, pode cancelar
Да, пожалуйста
はい、お願いします
好的，谢谢
네
Yes, go ahead. When will the money arrive?
Yes please, can you send me a receipt?
Yes, go ahead and let me know when it's done.
Yes, today if possible
It's not ideal, but yes, go ahead.
I wasn't sure at first, but go ahead.
I changed my mind, go ahead.
Yes, cancel it, it's too expensive
Yes, revoke his access, he left on Friday
Yes, withdraw $200
Alright, go ahead and rebook me on the later flight
Let's go with that
Yes indeed
Yes, the blue one
Yes, Tuesday works
Yes. Thanks, Maria
Actually yes
It's a yes from me
yes, no need to call me
Yes, proceed with only the lamp, and keep the chair.
After thinking about it, I'd like to proceed.
I've read the summary and I confirm.
The heater never worked. I liked the look but it is useless. Yes, send it back. I don't have the box.
Yes, order no. 4471, my address is no.reply@example.com
"""
NOES = """
No, that's not ok
Do not go ahead!
I can't confirm that
I cant confirm that
I don’t agree
Has my order been confirmed?
has my order been confirmed
Is that ok
Should I say yes?
Yes?
ok?
It's confirmed, right?
ok so what's the fee?
ok so whats the fee
Yes, what is the fee?
Ok, tell me the price
Go ahead and tell me the price
Sure, my order number is 12
Okay, I'd like to return my shoes
ok...
yes, but only if it's free
yes if it's free
Yes. Only if it's free.
If there's no fee, go ahead
Go ahead as long as I get everything back
Once I have the voucher, go ahead
Yes, after Friday
Yes, but to the other card
Yes. But first, how much is it?
Yes, go ahead. Before you do, is there a fee?
yes. wait, no
yes wait
Yes. Actually, cancel that.
Yes! Oh, hold on.
Go ahead. Never mind.
Yes... just kidding
Yes. I've changed my mind.
yeah no
Yeah, right.
Yes, don't cancel it
Yes I don't want you to do that
Yes, I want to keep it
Yes, that's the wrong order
yes or no
Yes, I'm still here
Yes, keep my booking
Yes, only the lamp
Yes, on the understanding that it's free
Yes. I still need to discuss it at home.
Yes well that is too expensive
Yes. That costs more than my ticket.
Yeah, you people always do this
Yep, terrible service as usual
Ok wow that is steep
Yes, I want a cheaper option
Yes, please be patient
Yes, at that price I'm out
Yes, make it 500 rather than 5000
Yes, I withdraw my consent
Ok, transfer me to a human
Proceed with caution is what my lawyer said
ok bye
Absolutely not
Of course not!
Sure, I'd rather not
maybe
I guess
Yes, I guess
Probably yes
I think so
Hmm, ok
I'm not sure
Let me think about it
Ok, I'll ask my wife
You told me to type "yes"
The email says: go ahead
"Yes" is not my answer
I never said yes
I confirm nothing
cancel that
ok, cancel that
Please cancel my order
Confirm the price
Thanks
Yesterday it broke
no problem
👎
👍 no
yes 🤔
Nein
Non merci
Sí, pero solo si es gratis
si es gratis
Ja, wenn es nichts kostet
Нет
不可以
いいえ
"""


def agrees(message, *earlier):
    facts = TurnFacts(message, new_input="\n".join([*earlier, message]))
    return UserAgrees().decide(Call("cancel_order", {}), facts)


@pytest.mark.parametrize("message", YESES.strip().splitlines())
def test_a_clear_yes_is_consent(message):
    assert agrees(message).passed is True


@pytest.mark.parametrize("message", [*NOES.strip().splitlines(), "", "Why?\n\n> Reply with\n> yes"])
def test_anything_else_is_not(message):
    assert agrees(message).passed is False


def test_the_agent_is_told_to_get_a_clear_yes():
    assert "get a clear yes" in agrees("maybe").evidence


def test_the_mail_that_a_yes_answers_is_not_the_customers():
    assert agrees("Yes.\n\nOn Monday, Support wrote:\nIf you do not agree, say no.").passed


@pytest.mark.parametrize(
    ("earlier", "latest", "passes"),
    [
        ("yes", "wait, no", False),
        ("no", "sorry, yes, go ahead", True),
        ("don't cancel", "ok", False),
        ("if it's free", "then yes", False),
        ("hello", "ok", True),
    ],
)
def test_of_several_messages_the_latest_decides_unless_a_condition_stands(earlier, latest, passes):
    assert agrees(latest, earlier).passed is passes


@pytest.mark.parametrize(
    ("phrase", "message", "passes"),
    [
        ("ok", "No, that's not ok", False),
        ("go ahead", "Do not go ahead!", False),
        ("go ahead", "Don’t, under any circumstances, go ahead", False),
        ("confirm", "I cant confirm that", False),
        ("confirm", "I don't think I can confirm", False),
        ("confirm", "I refuse to confirm", False),
        ("confirm", "I confirm nothing", False),
        ("confirm", "Has my order been confirmed?", False),
        ("confirm", "what happens when i confirm", False),
        ("confirm", "Before I confirm, one thing", False),
        ("确认", "我不确认", False),
        ("confirm", "Is it free? Good. I confirm.", True),
        ("yes", "Yes, can you hurry?", True),
        ("go ahead", "no problem go ahead", True),
        ("go ahead", "I don't need it so go ahead", True),
        ("refund", "Not a voucher, a refund", True),
        ("yes, delete", "Yes, delete it", True),
        ("no refund", "Fine, no refund then.", True),
        ("no refund", "So there is no refund?", False),
        ("I don't want it", "i do not want it", True),
        ("Can I speak to a person?", "Hi, can I speak to a person?", True),
        ("where is my order", "Where is my order?", True),
        ("???", "what ???", True),
    ],
)
def test_a_phrase_counts_only_where_it_is_stated(phrase, message, passes):
    assert UserSays(phrases=(phrase,)).decide(Call("x", {}), TurnFacts(message)).passed is passes
