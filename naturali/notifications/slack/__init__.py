"""Slack's incoming webhooks: their addresses, the message, and sending it."""
