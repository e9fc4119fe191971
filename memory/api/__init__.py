"""Stores, memories, conflicts and search over HTTP."""
