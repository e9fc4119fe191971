"""People's words to rules and back, with no model and no database."""

from wiki.parsing.reading import Parsed
from wiki.parsing.rules import parse_rule, render_rule, warn_of_uncovered_writes
from wiki.parsing.tools import Tool

__all__ = ["Parsed", "Tool", "parse_rule", "render_rule", "warn_of_uncovered_writes"]
