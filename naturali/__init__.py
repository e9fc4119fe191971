"""Naturali: where a team teaches its AI agents."""

__version__ = "0.1.0"
