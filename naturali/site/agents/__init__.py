"""Agents and tools, with what the other apps know of them."""
