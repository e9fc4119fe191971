"""Signed webhooks and email."""
