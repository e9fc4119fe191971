import json

from django.core.management import call_command


def test_the_evaluation_counts_a_wrong_split_as_a_miss(tmp_path, capsys):
    rows = [
        {"text": "Apologise when it is late", "condition": "it is late", "action": "apologise"},
        {"text": "Wave at anyone who waves", "condition": "anyone waves", "action": "wave"},
    ]
    (tmp_path / "parlant_guidelines.jsonl").write_text("\n".join(map(json.dumps, rows)))
    call_command("evaluate_parser", tmp_path, misses=True)
    assert capsys.readouterr().out.startswith("As written: 1 of 2 (50%)\n  Wave at anyone who waves\n")
