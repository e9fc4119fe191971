"""Stored rules put to work: what a live turn, a preview and a backtest share."""
