"""People and their accounts, projects, roles, keys, secrets, the audit log, and erasing an end user."""
