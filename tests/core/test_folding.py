import unicodedata

import pytest

from naturali.core.folding import fold, normalize


@pytest.mark.parametrize("form", ["NFC", "NFKC", "NFKD"])
@pytest.mark.parametrize("words", ["Tiếng Việt ﬁ ", "한국어 글 ", "がぎぐ。", "é"])
def test_a_long_text_is_normalised_as_if_in_one_piece(form, words):
    text = unicodedata.normalize("NFD", words) * 2000

    assert normalize(form, text) == unicodedata.normalize(form, text)


def test_a_word_is_read_past_a_very_long_run_of_accents():
    assert fold("Re" + "\u0301\u0316" * 100_000 + "fund") == "refund"
