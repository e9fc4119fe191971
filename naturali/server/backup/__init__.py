"""A whole installation as one zip file, which either kind of database can read back."""
