"""The rule editor's text and fields, which stay in step."""
