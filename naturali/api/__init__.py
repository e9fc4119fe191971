"""The conventions that every API route follows."""
