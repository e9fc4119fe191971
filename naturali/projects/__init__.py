"""People, projects, roles, keys, secrets and the audit log."""
