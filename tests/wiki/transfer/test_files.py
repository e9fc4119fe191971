import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naturali.core.decoding import decode
from naturali.core.errors import Invalid
from tests.wiki.parsing.shop import TOOLS, about, looked_up, on
from wiki.transfer.files import read_file

POLICY = """\
---
priority: high
globs: **/*
---
# Support policy

We are a small café in the old town.

- Always verify order status before
  issuing a refund.
- **Tone**: Never say “guarantee”.
1. Sign off:
  - with your name
  - with the café’s phone number

## Never
- Blame the courier.

When a parcel is late:
* apologise

## Pricing
Trigger: the user asks about pricing
Action: Say that prices are before tax.
Priority: low

```
make deploy
```
"""
TABLE = """\
Title,Trigger,Action,Priority
Café,"user mentions ""crème""\",Offer the café’s menu,high
Refunds,before calling issue_refund,"Look up the order first, always",
"""


def rules(filename, content):
    text = decode(content).text if isinstance(content, bytes) else content
    return [candidate.fields for candidate in read_file(filename, text, TOOLS).candidates]


def test_a_markdown_policy_gives_one_rule_for_each_thing_it_asks():
    found = rules("policy.md", POLICY)
    assert [(rule["title"], rule["action"], rule["priority"]) for rule in found] == [
        ("", "Always verify order status before issuing a refund.", "high"),
        ("Tone", "Never say “guarantee”.", "high"),
        ("", "Sign off:\n- with your name\n- with the café’s phone number", "high"),
        ("", "Never blame the courier.", "high"),
        ("", "Apologise.", "high"),
        ("Pricing", "Say that prices are before tax.", "low"),
    ]
    assert (found[0]["trigger"], found[0]["check"]) == (on("issue_refund"), looked_up())
    assert found[4]["trigger"] == about("a parcel is late")
    assert {rule["mode"] for rule in found} == {"instruct"}


def test_every_other_line_is_reported_with_its_reason():
    reasons = {skipped.line: skipped.reason for skipped in read_file("policy.md", POLICY).skipped}
    assert list(reasons) == [1, 2, 3, 4, 5, 7, 16, 19, 22, 27, 28, 29]
    assert "globs" in reasons[3]
    assert "background" in reasons[7]
    assert reasons[28] == "A code block."


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*POLICY.splitlines(), "| Rule |", "|---|", "> - ", "<b>"]), max_size=12))
def test_no_line_vanishes_however_the_file_is_shuffled(lines):
    file = read_file("policy.md", "\n".join([*lines, "End"]))
    kept = " ".join(str(candidate.fields) for candidate in file.candidates).lower()
    reported = {skipped.line for skipped in file.skipped}
    for number, line in enumerate(lines, 1):
        for word in {"town", "courier", "phone", "parcel", "deploy", "tax"}:
            assert word not in line or word in kept or number in reported


def test_front_matter_with_a_trigger_makes_the_file_one_rule():
    (rule,) = rules(
        "r.md", "---\ntrigger: the user is upset\nscope:\n  tenant: acme\n---\nBe kind.\n\nBe brief.\n"
    )
    assert (rule["trigger"], rule["scope"]) == (about("the user is upset"), {"tenant": "acme"})
    assert rule["action"] == "Be kind.\n\nBe brief."


def test_templates_follow_each_other_with_or_without_a_gap():
    text = "Trigger: always\nAction: One.\nTrigger: always\nAction: Two.\n---\n"
    text += "- **When:** it rains\n- **Then:** Three."
    assert [rule["action"] for rule in rules("rules.txt", text)] == ["One.", "Two.", "Three."]


@pytest.mark.parametrize(
    ("filename", "text"), [("policy.md", POLICY), ("rules.csv", TABLE)], ids=["md", "csv"]
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "mac_roman"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(filename, text, encoding, line_end):
    data = text.replace("\n", line_end).encode(encoding)
    if (filename, encoding, line_end) == ("rules.csv", "cp1252", "\r"):
        # Only old Macs end lines so, and chardet takes them for a sign of Mac Roman. The preview corrects it.
        assert decode(data).is_doubtful
        data = decode(data, encoding).text
    assert rules(filename, data) == rules(filename, text)


@pytest.mark.parametrize(
    "text",
    [
        "Support rules;;;\n\n WHEN ;Then;priority;Name\n"
        "user mentions “crème”;Offer the café’s menu;High;Café\n;;;\n"
        "before calling issue_refund;Look up the order first, always;;Refunds\n",
        "sep=\t\nRule\tTrigger\tAction\tPriority\tOwner\n"
        "Café\tuser mentions 'crème'\tOffer the café’s menu\thigh\tAna\n"
        "Refunds\tbefore calling issue_refund\tLook up the order first, always\n",
        "Rules\n" + unicodedata.normalize("NFD", TABLE),
    ],
)
def test_a_spreadsheet_reads_the_same_however_it_is_laid_out(text):
    assert len(rules("rules.csv", TABLE)) == 2
    assert rules("rules.csv", text) == rules("rules.csv", TABLE)


def test_a_bad_row_skips_only_itself():
    file = read_file("rules.csv", "Trigger,Action,Mode\nalways,One,\nalways,Two,block\nalways,,\na,b,c,d\n")
    assert [candidate.fields["action"] for candidate in file.candidates] == ["One"]
    assert [skipped.line for skipped in file.skipped] == [3, 4, 5]
    assert "The rule has nothing to stop" in file.skipped[0].reason


def test_yaml_takes_sentences_words_and_fields_and_keeps_yes_a_word():
    found = rules(
        "rules.yaml",
        """rules:
  - Refunds over $200 need a manager.
  - {when: the user is upset, action: Be kind., priority: High}
  - trigger: {type: tool, tools: [cancel_order]}
    action: Ask first.
    check: {type: user_says, phrases: [yes, 1001]}
    mode: block
""",
    )
    assert [rule["mode"] for rule in found] == ["instruct", "instruct", "block"]
    assert found[1]["priority"] == "high"
    assert found[2]["check"]["phrases"] == ["yes", "1001"]


def test_yaml_reads_a_quoted_count_and_flag_as_what_they_are():
    text = """\
trigger: {type: "Tool", tools: [issue_refund]}
action: "null"
check: {type: at_most, count: "2", count_failed: "true"}
"""
    (rule,) = rules("rules.yaml", text)
    assert (rule["action"], rule["check"]["count"], rule["check"]["count_failed"]) == ("null", 2, True)


def test_an_argument_that_is_named_like_a_rules_field_keeps_its_case():
    text = """
trigger: {type: tool, tools: [issue_refund]}
action: Look first.
check: {type: called_before, tools: [lookup_order], same_args: {type: itemType, status: orderStatus}}
"""
    (rule,) = rules("rules.yaml", text)
    assert rule["check"]["same_args"] == {"type": "itemType", "status": "orderStatus"}


@pytest.mark.parametrize(
    ("filename", "content", "cause"),
    [
        ("rules.xlsx", b"PK\x03\x04\x14\x00", "Excel"),
        ("rules.md", b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR and more of it", "not text"),
        ("rules.rtf", b"{\\rtf1\\ansi Be brief.}", "rich text"),
        ("rules.csv", " \n", "empty"),
        ("rules.csv", "a,b\n1,2\n", "No header row"),
        ("rules.csv", 'Trigger,Action\nalways,"One\nalways,Two\n', "Line 2"),
        ("rules.yaml", "rules:\n  - a: [1\n  - b", "Line 3"),
        ("rules.yaml", "rules:\n  - &a x\n  - *a", "aliases"),
        ("rules.yaml", "rules:\n  - action: a\n    action: b", "twice"),
        ("rules.yaml", "rules:\n- trigger:\n\ttype: tool\n    tools: [a]", "not tabs"),
        ("rules.yaml", "- " * 2000, "nested"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(filename, content, cause):
    with pytest.raises(Invalid, match=cause):
        rules(filename, content)


@pytest.mark.parametrize(
    ("filename", "start", "part", "end"),
    [
        ("rules.yaml", "rules:\n- [", "a,", "]"),
        ("rules.yaml", "", "---\n", ""),
        ("rules.md", "---\ntrigger: [", "a,", "]\n---\n"),
    ],
)
def test_a_file_of_very_many_tiny_values_is_refused(filename, start, part, end):
    with pytest.raises(Invalid, match="250,000 values"):
        read_file(filename, start + part * 300_000 + end)


def test_a_small_file_of_tables_that_the_parser_would_fill_in_is_refused():
    table = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "x\n" * 250 + "\n"

    with pytest.raises(Invalid, match="too many lines, list items or table cells"):
        read_file("rules.md", table * 100)
