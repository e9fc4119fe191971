"""Background work: an outbox row in the transaction that causes it, run after the commit."""
