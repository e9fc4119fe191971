from wiki.models.backtests import BacktestRun
from wiki.models.firings import Firing, RuleTally, Signal, TurnVectors
from wiki.models.pages import Page, Revision, Space
from wiki.models.rules import ProceduralRule, RuleCase, RuleSetVersion

__all__ = [
    "BacktestRun",
    "Firing",
    "Page",
    "ProceduralRule",
    "Revision",
    "RuleCase",
    "RuleSetVersion",
    "RuleTally",
    "Signal",
    "Space",
    "TurnVectors",
]
