"""The API of the platform: projects, set-up, conversations and the records of turns."""
