"""The Settings pages of a project."""
