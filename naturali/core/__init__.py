"""What every app shares: ids, errors, the actor, the clock and text handling."""
