"""The events that Naturali raises itself, and how each reads after "when"."""

EVENTS = {
    "conversation.started": "a conversation starts",
    "retrieval.low_confidence": "recall finds only weak matches",
    "retrieval.empty": "recall finds nothing",
    "tool.failed": "a tool call fails",
    "approval.rejected": "a reviewer rejects an action",
    "approval.expired": "a request for approval expires",
}
