from wiki.signals.jobs import watch_firings
from wiki.verdicts.jobs import judge_firings

__all__ = ["judge_firings", "watch_firings"]
