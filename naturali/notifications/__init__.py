"""Telling people and their systems: email, Slack and signed webhooks."""
