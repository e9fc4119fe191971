"""Agents, their tools and providers, and conversations."""
