"""Measurements behind the figures in the docs. Each has a management command."""
