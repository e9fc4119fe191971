"""The pages of stores, memories, memory rules, the ledger and conflicts."""
