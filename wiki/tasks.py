from wiki.rulesets import embed_rule
from wiki.services.backtests import run_backtest
from wiki.signals.jobs import watch_firings
from wiki.verdicts.jobs import judge_firings

__all__ = ["embed_rule", "judge_firings", "run_backtest", "watch_firings"]
