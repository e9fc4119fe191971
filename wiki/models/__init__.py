from wiki.models.backtests import BacktestRun
from wiki.models.firings import Firing, RuleTally, TurnVectors
from wiki.models.pages import Page, Revision, Space
from wiki.models.rules import ProceduralRule, RuleCase, RuleSetVersion
from wiki.models.signals import Signal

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
