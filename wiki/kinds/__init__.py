"""What checks and triggers are made of. The kinds themselves are in `wiki.checks` and `wiki.triggers`."""
