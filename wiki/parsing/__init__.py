"""People's words to rules and back, with no model and no database."""
