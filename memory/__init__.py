"""Memory stores, the write algorithm and its ledger, search, and memory rules."""
