"""One file for each kind of check, named after its `type`. A new file needs no line anywhere else."""

from wiki.kinds.check import CallCheck, Check, TurnCheck
from wiki.kinds.registry import Registry

CHECKS: Registry[Check] = Registry("check", __name__, [CallCheck, TurnCheck])
