"""Running an installation: serving, health, logs, the schema, backups and the command line."""
