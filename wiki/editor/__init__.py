"""The rule editor: text and fields that stay in step, and a live preview."""
