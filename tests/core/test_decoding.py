import codecs

import pytest

from naturali.core.decoding import ENCODINGS, decode
from naturali.core.errors import Invalid
from naturali.core.text import telling_lines


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zwroty powyżej 200 zł wymagają zgody kierownika.", "cp1250"),
        ("Klient mieszka w Łodzi i woli przesyłki kurierskie.", "iso8859-2"),
        ("Vrácení peněz nad 200 Kč musí schválit vedoucí.", "cp1250"),
        ("Rückerstattungen über 200 Euro müssen genehmigt werden.", "cp1252"),
        ("Vérifiez toujours la commande avant un remboursement.", "mac-roman"),
        ("Müşteriden asla şifre isteme.", "cp1254"),
        ("Никогда не спрашивайте пароль.", "cp1251"),
        ("Μην ζητάτε ποτέ τον κωδικό.", "cp1253"),
        ("パスワードを聞かないでください。", "cp932"),
        ("不要询问客户的密码。", "gb18030"),
        ("비밀번호를 묻지 마세요.", "cp949"),
    ],
)
def test_one_line_in_an_old_encoding_is_read_and_called_a_guess(text, encoding):
    decoded = decode(f"- {text}\n".encode(encoding))
    assert decoded.text == f"- {text}\n"
    assert decoded.is_doubtful


@pytest.mark.parametrize("pattern", ["{0}", "- Call Ren{0} back.\n", '{{"content": "caf{0} {0}"}}'])
def test_short_utf_8_is_never_misread(pattern):
    for code in [*range(0xA0, 0x460), *range(0x2010, 0x2030), 0x20AC, 0x4E2D, 0x1F600]:
        text = pattern.format(chr(code))
        assert decode(text.encode()) == (text, "utf-8")


@pytest.mark.parametrize(
    "text",
    ["", "Be brief.", '<meta charset="iso-8859-1"> Café', "- Say +AOk- now", "a" * 300_000 + "é"],
    ids=lambda text: text[:12],
)
def test_utf_8_leaves_no_doubt_whatever_it_says(text):
    decoded = decode(text.encode())
    assert decoded.text == text
    assert not decoded.is_doubtful


def test_a_chosen_encoding_is_used_even_on_a_damaged_file():
    assert decode("Café ".encode() + b"\xff", "utf-8").text == "Café \ufffd"


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_on_offer_reads_any_bytes(encoding):
    assert decode(bytes(range(256)), encoding).encoding_name
    assert decode(codecs.encode("Be brief.", encoding), encoding).text == "Be brief."


@pytest.mark.parametrize("data", [b"PK\x03\x04\x14\x00", b"%PDF-1.7\n", b"\x1f\x8b\x08\x00"])
def test_a_file_that_is_not_text_is_refused(data):
    with pytest.raises(Invalid, match="not text"):
        decode(data)


def test_a_sample_shows_the_letters_that_could_be_wrong_however_deep_they_lie():
    text = "Plain.\r\n" * 1000 + "x" * 500 + " Łódź\r\nPlain.\r\nKraków\r\n"
    assert telling_lines(text) == ["x" * 59 + " Łódź", "Kraków"]
    assert telling_lines("One.\nTwo.\n") == ["One.", "Two."]
