"""What happened in each turn and why, and the project at a glance."""
