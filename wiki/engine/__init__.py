"""Procedural rules as pure functions over plain data: a live turn, a preview and a backtest share them."""
