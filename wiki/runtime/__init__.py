"""What a live turn, a preview and a backtest share: the compiled rules, vectors, and firings from a match."""
