import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from naturali.core.text import as_text
from naturali.masking.echoes import Echoes
from naturali.masking.kinds import KINDS, PASSWORD, default_kinds
from naturali.masking.masker import Masker
from naturali.server.logs import redact
from naturali.turns.masking import mask_messages

VISA = "4111111111111111"
PRIVATE_KEY = (
    "-----BEGIN RSA PRIVATE KEY-----\nMIIBOgIBAAJBAKj34GkxFhD90vcNLYLI\n-----END RSA PRIVATE KEY-----"
)


def masked(value, kinds=None):
    """Without the fingerprints. What is masked must also come back exactly."""
    masker = Masker("proj_1", kinds or default_kinds())
    stored = masker.mask(value)
    assert masker.reveal(stored) == value
    assert masker.mask(stored) == stored
    return json.loads(re.sub(r" #[a-z2-7.]+\]", "]", json.dumps(stored)))


@pytest.mark.parametrize(
    "number",
    [
        VISA,
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "4111.1111.1111.1111",
        "4111 - 1111 - 1111 - 1111",
        "4111\u00a01111\u202f1111\u20091111",
        "４１１１　１１１１　１１１１　１１１１",
        "٤١١١١١١١١١١١١١١١",
        "41111111 11111111",
        "4111\n1111\n1111\n1111",
        "4111 1111\r\n1111 1111",
        "4111, 1111, 1111, 1111",
        "4111/1111/1111/1111",
        "4111+1111+1111+1111",
        "4111%201111%201111%201111",
    ],
)
def test_a_card_is_found_however_it_is_typed(number):
    assert masked(f"Use {number}.") == "Use [card ending 1111]."
    assert (
        masked(json.dumps({"note": f"a\n{number}"}, ensure_ascii=False))
        == '{"note": "a\\n[card ending 1111]"}'
    )
    assert "ending 1111" in Masker("proj_1", default_kinds()).mask(json.dumps([number]))


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("3782 822463 10005", "[card ending 0005]"),
        ("2223003122003222 or 6011111111111117", "[card ending 3222] or [card ending 1117]"),
        ("4111 1111 1111 1111 5555 5555 5555 4444", "[card ending 1111] [card ending 4444]"),
        (f"qty 2 {VISA}", "qty 2 [card ending 1111]"),
        (f"卡号{VISA}谢谢", "卡号[card ending 1111]谢谢"),
        (f"card{VISA}", "card[card ending 1111]"),
        ("My card is 4111 1111 1111 1112", "My card is [card ending 1112]"),
        ("card number: 41 11 11 11 11 11 11 11", "card number: [card ending 1111]"),
        (f"Pay my order {VISA}", "Pay my order [card ending 1111]"),
        ("order 4111 1111 1111 1111", "order [card ending 1111]"),
        (f"{VISA} 12/28 123", "[card ending 1111] 12/28 [security code]"),
        (f"{VISA}|12|2028|123", "[card ending 1111]|12|2028|[security code]"),
        ("4111 1111 1111 1111 123", "[card ending 1111] [security code]"),
        (f"{VISA}, exp 12/28, CVC: 123", "[card ending 1111], exp 12/28, CVC: [security code]"),
        (f"{VISA}, 250 dollars", "[card ending 1111], 250 dollars"),
        ("my password is hunter2.", "my password is [password]."),
        ("My password is sunflower and it fails", "My password is [password] and it fails"),
        ("password: 'open sesame'", "password: '[password]'"),
        ("My passphrase is long winter river stone", "My passphrase is [password]"),
        ("DB_PASSWORD=s3cret&x=1", "DB_PASSWORD=[password]&x=1"),
        ("Blue42sky is my password", "[password] is my password"),
        ("my password is john 1234", "my password is [password]"),
        ("my PIN is 4821", "my PIN is [password]"),
        ("postgres://ana:s3cret@db.example.com/x", "postgres://ana:[password]@db.example.com/x"),
        ("https://a.example/x?page=2&api_key=abcd1234efgh", "https://a.example/x?page=2&api_key=[key]"),
        ("Try sk-proj-a1B2c3D4e5F6g7H8.", "Try [key]."),
        ("AKIAIOSFODNN7EXAMPLE", "[key]"),
        ("Authorization: Bearer abc123def456ghi789", "Authorization: Bearer [key]"),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl", "[key]"),
        (f"Here:\n{PRIVATE_KEY}\nThanks", "Here:\n[key]\nThanks"),
        ("for order 1042 4242 4242 4242 4242", "for order 1042 [card ending 4242]"),
        ("378 282 246 310 005", "[card ending 0005]"),
        (f"{VISA}thanks", "[card ending 1111]thanks"),
        ("?q=use%204000%200566%205566%205556&x=1", "?q=use%20[card ending 5556]&x=1"),
        (f"gift card {VISA}", "gift card [card ending 1111]"),
        ("<cvv>737</cvv>", "<cvv>[security code]</cvv>"),
        ("the 3 digits on the back are 737", "the 3 digits on the back are [security code]"),
        (
            f"card {VISA}, expiry 12/27, code 737",
            "card [card ending 1111], expiry 12/27, code [security code]",
        ),
        (
            "change my password from OldPass11 to NewPass22",
            "change my password from [password] to [password]",
        ),
        ("change my PIN from 4821 to 9034.", "change my PIN from [password] to [password]."),
        ("my new password should be Tr0ub4dor&3", "my new password should be [password]"),
        (
            "password was hunter22 and the new one is hunter33",
            "password was [password] and the new one is [password]",
        ),
        ("my password is P@ss'w0rd99", "my password is [password]"),
        ("my password is Summer(2024)x", "my password is [password]"),
        ("Password: john.smith1", "Password: [password]"),
        ("my password is `hunter22`", "my password is `[password]`"),
        ("Password:\nhunter22", "Password:\n[password]"),
        ("{'newPassword': 'hunter22'}", "{'newPassword': '[password]'}"),
        ("{'accessToken': 'abcdefgh'}", "{'accessToken': '[key]'}"),
        ("<password>hunter22</password>", "<password>[password]</password>"),
        ("Password: Summer(2024)", "Password: [password])"),
        ("DB_PASS=hunter22", "DB_PASS=[password]"),
        ("{'pass': 'hunter22'}", "{'pass': '[password]'}"),
        ("if password == 'hunter22':", "if password == '[password]':"),
        ("Your password has been reset to Temp1234", "Your password has been reset to [password]"),
        ("PGPASSWORD=hunter22 psql", "PGPASSWORD=[password] psql"),
        ("PASSWORD=sunflower make clean install deploy", "PASSWORD=[password] make clean install deploy"),
        ("PASSWORD=hunter22;reboot", "PASSWORD=[password];reboot"),
        ("password = 'sunflower'", "password = '[password]'"),
        ("my PIN is 560001", "my PIN is [password]"),
        ("https://a.example/x?key=abcd1234efgh5678", "https://a.example/x?key=[key]"),
    ],
)
def test_what_is_masked_by_default(text, stored):
    assert masked(text) == stored
    for before in ("\t", "“"):
        assert json.loads(masked([json.dumps([before + text])])[0]) == [before + stored]


@pytest.mark.parametrize(
    "name",
    [
        "password",
        "newPassword",
        "USER_PWD",
        "userPIN",
        "apiKey",
        "x-api-key",
        "cardCvv",
        "security-code",
        "password_confirmation",
        "newPasswordConfirmation",
        "password_1",
        "pass",
        "pin2",
    ],
)
def test_a_field_is_masked_by_its_name(name):
    assert "4821" not in str(masked([{name: 4821}])) + str(masked([json.dumps({name: "4821"})]))


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112",
        "1234567890123452",
        f"Where is order {VISA}?",
        f"Tracking number: {VISA}",
        f"ORD-{VISA}",
        f"x{VISA}y",
        f"0.{VISA}",
        f"{VISA}.25",
        "1767182072123 1767182072123456 20261231114332",
        "9400 4111 1111 1111 1111 00",
        "IMEI 356938035643809",
        "4006381333931",
        "41111111-1111-1111-1111-111111111111",
        "aaaaaaaa-4111-1111-1111-111111111111",
        "DE89 4111 1111 1111 1111 00",
        "+49 151 2345 67890",
        "My card ends in 4242",
        "my password is not working",
        "My password is wrong!",
        "The password is too long, and the PIN is 4-digit",
        "I forgot my password. 2 days ago it worked",
        "My password is expired and the token is invalid",
        "password reset link, please",
        "Use password: ********",
        "token = request.headers.get('Authorization')",
        "password = form.cleaned_data['password']",
        "secret = shutil.rmtree(DATA_DIR)",
        "token=b64decode(raw)",
        "password = args.password2",
        "password = entered",
        "password = user_input1",
        "password = (a1 or b)",
        "connect(password=given_value, token=token)",
        "{ password: newPassword, token: req.body.token }",
        'PWD="$(rm -rf ./build ./data)" make',
        "PWD=$(mktemp1) make",
        "TOKEN=`cat token1.txt` make",
        "PASSWORD=${DB1}/x SECRET=$S3_SECRET PWD=/srv/app2",
        "Her PIN is overdue. Forgot password: call her before approving. The token is stale.",
        '{"errors":{"password":"required"},"account":{"otp":"enabled"}}',
        '{"password":["This field is required."],"pin":"D13","pwd":"/srv/app2","boarding_pass":"AB123"}',
        "Library card 21234000123456",
        "loyalty card 6340 1234 5678 9013, gift card number: 6006491234567890",
        "SIM card 8944500102198304826, ID card 4401234567890123, card 9001234567890123",
        "Rooms 4001, 4002, 4003, 4008",
        "Bengaluru, PIN 560001",
        "pin D13, pin GPIO17, pin numpy==1.26, rolling pin 45cm. The pin is loose",
        "Token: USDC",
        "Our secret is butter.",
        "next_page_token=abc12345XY",
        "https://a.example/?author=johnsmith1984&sort_key=price2024&key=AB12345678&pageToken=abc12345XY",
        "SKU sk-red-large-00123",
        "https://docs.example/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74/edit?sort_key=name",
        "ana@example.com, +1 415 555 2671, 536-90-4399, GB82 WEST 1234 5698 7654 32",
    ],
)
def test_what_is_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    ("kind", "text", "stored"),
    [
        ("iban", "To GB82 WEST 1234 5698 7654 32 now", "To [IBAN] now"),
        ("iban", "de89370400440532013000, not DE89370400440532013001", "[IBAN], not DE89370400440532013001"),
        ("national_id", "536-90-4399, not 000-90-4399", "[national id], not 000-90-4399"),
        ("national_id", "Order 111222333. DNI 12345678Z", "Order 111222333. DNI [national id]"),
        ("national_id", "Mijn BSN is 111222333", "Mijn BSN is [national id]"),
        ("email", "Write to Ana.B+x@mail.example.com.", "Write to [email]."),
        ("phone", "+44 20 7946 0958 or (415) 555-2671", "[phone] or [phone]"),
        ("phone", "Order 4155552671, call me on 0151 2345678", "Order 4155552671, call me on [phone]"),
    ],
)
def test_the_kinds_that_a_project_adds(kind, text, stored):
    assert masked(text, [kind]) == stored


def test_json_stays_json_with_its_spacing_and_its_types():
    text = f'{{ "card":{VISA},"cvv" : 123, "amount":123, "newPassword":"a\\"b\\n", "order_id": "1"}}'
    assert masked(text) == (
        '{ "card":"[card ending 1111]","cvv" : "[security code]", "amount":123, "newPassword":"[password]", '
        '"order_id": "1"}'
    )
    assert masked(json.loads(text)) == json.loads(masked(text))
    assert VISA not in masked(json.dumps({"body": text}))
    assert masked({"order_id": VISA, "at": 1767182072123456}) == {"order_id": VISA, "at": 1767182072123456}


def test_a_value_is_known_again_without_its_words_but_leaves_the_structure_alone():
    messages = [
        {"role": "assistant", "content": f"Sign in with Assistant. I have order {VISA}."},
        {
            "role": "user",
            "content": "My password is assistant, my PIN is 1200 and my card 4111 1111 1111 1111",
        },
        {"role": "assistant", "content": "That makes 1200 dollars."},
    ]
    assert masked(messages) == [
        {"role": "assistant", "content": "Sign in with [password]. I have order [card ending 1111]."},
        {
            "role": "user",
            "content": "My password is [password], my PIN is [password] and my card [card ending 1111]",
        },
        messages[2],
    ]


def test_a_pin_that_comes_again_hides_no_amount():
    call = {"amount": 100000, "units": "100000", "total": "100000.00", "code": 100000}
    stored = call | {"code": "[password]"}
    assert masked(["Pay out 100000. My PIN is 100000", call, json.dumps(call), "I set it to 100000."]) == [
        "Pay out 100000. My PIN is [password]",
        stored,
        json.dumps(stored),
        "I set it to [password].",
    ]


def test_a_short_code_is_known_again_where_it_is_called_one():
    said = [
        "My PIN is 4821, cvv 737",
        "OK, 4821 is your new code",
        '{"number":"737","seats":737}',
        "Flight 737",
    ]
    assert masked(said)[1:] == [
        "OK, [password] is your new code",
        '{"number":"[security code]","seats":737}',
        "Flight 737",
    ]


def test_a_plain_word_does_not_spread_through_prose():
    said = ["My password is sunflower", "Two bottles of sunflower oil", {"value": "sunflower"}]
    assert masked(said) == ["My password is [password]", said[1], {"value": "[password]"}]
    assert masked([said[0], "Done: sunflower now logs in"])[1] == "Done: [password] now logs in"


@pytest.mark.parametrize(
    ("question", "answer", "stored"),
    [
        ("What would you like your new password to be?", "Alder#6620", "[password]"),
        ("Please choose a new password.", "It's Cedar#4417.", "It's [password]."),
        ("What is the CVV?", "Sure, it's 737", "Sure, it's [security code]"),
        ("What is your card number?", "4111 1111 1111 1112", "[card ending 1112]"),
        ("What is your library card number?", "4111 1111 1111 1112", "4111 1111 1111 1112"),
        ("Which pin is the LED on?", "D13", "D13"),
        ("What is your order number?", "It's W4417", "It's W4417"),
    ],
)
def test_the_answer_to_a_request_for_a_secret(question, answer, stored):
    messages = [{"role": "assistant", "content": question}, {"role": "user", "content": answer}]
    masker = Masker("proj_1", default_kinds())
    kept = mask_messages(masker, messages)
    assert re.sub(r" #[a-z2-7.]+\]", "]", kept[1]["content"]) == stored
    assert masker.reveal(kept) == messages


def test_a_quotation_that_is_cut_short_gives_nothing_away():
    masker = Masker("proj_1", default_kinds())
    masker.mask("4539 5787 6362 1486")
    assert "5787" not in masker.mask_quoting("It says “use 4539 5787 63…” and “…5787 6362 1486 now”.")


def test_stand_ins_are_equal_for_equal_values_of_one_project_under_one_key(settings):
    def stand_in(project_id, number=VISA):
        return Masker(project_id, default_kinds()).mask(number)

    first = stand_in("proj_1")
    assert first == stand_in("proj_1")
    assert first not in (stand_in("proj_2"), stand_in("proj_1", "4000000000061111"))
    settings.SECRET_KEY = "another"
    assert first != stand_in("proj_1")


def test_the_log_gets_no_card_and_no_password():
    assert (
        redact(f"Cannot read '{VISA}, password: hunter2 '") == "Cannot read '[card], password: [password] '"
    )


PIECES = [
    VISA,
    "4111 1111 ",
    "password is ",
    "hunter22",
    "cvv ",
    "123",
    "a@b.co",
    PRIVATE_KEY,
    *' \n"\\{}[]:,é',
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
values = st.recursive(
    texts | st.sampled_from([int(VISA), 123, 1.5, None, True]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["password", "cvv", "note"]), inner)
        | inner.map(as_text)
    ),
    max_leaves=6,
)


@given(values)
def test_whatever_is_masked_comes_back_exactly(value):
    masker = Masker("proj_1", KINDS)
    assert masker.reveal(masker.mask(value)) == value


@pytest.mark.parametrize(
    "value", ["a1" * 3000, "password=" * 9000 + "1"], ids=["a long one", "the word again"]
)
def test_a_value_of_any_length_is_masked_to_its_end(value):
    assert masked(f"password={value} and pin 4821") == "password=[password] and pin [password]"


def test_a_text_that_comes_again_is_judged_by_its_own_field_and_project():
    assert masked({"password": "sunflower pw"}) == {"password": "[password]"}
    assert masked({"hint": "sunflower pw"}) == {"hint": "sunflower pw"}
    first, second = (Masker(project, default_kinds()).mask("password=abc123") for project in ("one", "two"))
    assert first != second
    assert "abc123" not in first + second


@pytest.mark.parametrize(
    "text",
    ["CONTRASEÑA: {}", "Привет 你好 😀 PaSsWoRd: {}", "token, APİ KEY = {}"],
)
def test_a_telling_word_is_read_in_any_case_and_beside_any_script(text):
    assert "hunter22x" not in masked(text.format("hunter22x"))


def test_a_password_is_known_again_in_turkish_capitals():
    text = "ŞİFRE1234, şifre1234 or ŞİFRE1234"

    found = Echoes([("şifre1234", PASSWORD)]).find(text, "content")

    assert [text[each.start : each.end] for each in found] == ["ŞİFRE1234", "şifre1234", "ŞİFRE1234"]
