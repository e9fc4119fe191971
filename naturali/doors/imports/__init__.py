"""Importing the logs of an existing agent as ordinary turns."""
