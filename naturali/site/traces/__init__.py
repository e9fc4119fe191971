"""What happened in each turn, and why."""
