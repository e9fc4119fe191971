"""Turns in which Naturali calls the model and its tools."""
