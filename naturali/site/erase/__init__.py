"""Erasing an end user from every app."""
