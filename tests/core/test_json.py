"""The quick ways of reading and writing JSON give what the standard library's would."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from naturali.core.text import clean_json, dump_json, json_or_text, load_json

TEXTS = st.text(st.sampled_from('a"\\/\x00\x1f\x7f\n é\u2028\ud800😀') | st.characters(), max_size=5)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
VALUES = st.recursive(SCALARS, lambda each: st.lists(each) | st.dictionaries(TEXTS, each), max_leaves=8)


@given(VALUES)
def test_a_value_is_written_whole_and_read_clean(value):
    spelt = json.dumps(value)
    expected = repr(clean_json(json.loads(spelt)))

    assert repr(json.loads(dump_json(value))) == repr(json.loads(spelt))
    for text in (spelt, spelt.encode(), spelt.encode("utf-8-sig"), spelt.encode("utf-16")):
        assert repr(load_json(text)) == expected
    assert repr(json_or_text(f" {spelt}")) == expected


@pytest.mark.parametrize("padding", ["", " " * 3000])
def test_64_levels_are_read_and_65_refused(padding):
    assert load_json("[" * 64 + "1" + "]" * 64 + padding)
    with pytest.raises(ValueError, match="more than 64 levels"):
        load_json("[" * 65 + "1" + "]" * 65 + padding)


@pytest.mark.parametrize("text", ["[NaN]", "[1e999]", "[-Infinity]"])
def test_a_number_that_is_not_finite_is_refused(text):
    with pytest.raises(ValueError, match="not finite"):
        load_json(text)
