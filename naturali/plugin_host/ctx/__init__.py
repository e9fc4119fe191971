"""What a handler reaches through `ctx`."""
