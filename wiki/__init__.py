"""Spaces, pages and procedural rules."""
