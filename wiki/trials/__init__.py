"""What a rule would do, tried without a live turn: on a message, on past turns, on rejected calls."""
