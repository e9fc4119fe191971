import sys
from pathlib import Path

import pytest

from naturali.turns.facts import TurnFacts
from wiki.checks import never
from wiki.kinds.check import CallCheck, TurnCheck
from wiki.kinds.registry import IncompleteKind, Registry
from wiki.kinds.trigger import TurnTrigger
from wiki.triggers import TRIGGERS

SOURCE = Path(never.__file__).read_text()


@pytest.fixture
def discover(tmp_path, monkeypatch):
    """`discover(source)`: the registry of a folder with that one file."""

    def discover(source):
        (tmp_path / "trial_checks").mkdir()
        (tmp_path / "trial_checks/__init__.py").touch()
        (tmp_path / "trial_checks/_shared.py").touch()
        (tmp_path / "trial_checks/never.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        return Registry("check", "trial_checks", [CallCheck, TurnCheck])

    yield discover
    for name in ("trial_checks", "trial_checks.never"):
        del sys.modules[name]


def test_a_whole_kind_is_found(discover):
    assert [kind.type for kind in discover(SOURCE)] == ["never"]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("def judge", "def jugde", r"lacks judge\(\)"),
        ("def describe", "def words", r"lacks describe\(\)"),
        ("def write_line", "def write", r"lacks write_line\(\)"),
        ("def read_line", "def read_it", r"lacks read_line\(\)"),
        ('type = "never"', 'type = "says"', 'lacks type = "never"'),
        ('label = "It is never called"', "", "lacks label"),
        ("samples = [{}]", "", "lacks samples"),
        ('"""No call passes."""', "", "lacks a docstring"),
        ("menu_order = 60", "count: int", "lacks an input for count"),
        ("menu_order = 60", 'inputs = {"count": None}', "lacks a field for the input count"),
        ("Never(CallCheck)", "Never", "must define exactly one subclass of CallCheck or TurnCheck"),
    ],
)
def test_a_kind_that_lacks_a_part_is_refused_on_import(discover, old, new, complaint):
    with pytest.raises(IncompleteKind, match=f"trial_checks.never.*{complaint}"):
        discover(SOURCE.replace(old, new))


@pytest.mark.parametrize("kind", [kind for kind in TRIGGERS if issubclass(kind, TurnTrigger)])
@pytest.mark.parametrize(
    "facts", [TurnFacts("Hello"), TurnFacts("Refunds? 退款", events=["tool.failed", "cart.abandoned"])]
)
def test_an_index_finds_what_matching_one_by_one_does(kind, facts):
    triggers = {str(number): kind.read(sample) for number, sample in enumerate(kind.samples)}
    matched = {id: trigger.match(facts) for id, trigger in triggers.items()}
    assert kind.index(triggers)(facts) == {id: why for id, why in matched.items() if why}
