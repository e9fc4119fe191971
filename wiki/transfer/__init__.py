"""Rules in and out of files: Markdown policies, CSV and our own YAML."""
