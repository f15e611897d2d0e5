"""Panes and bars that draw a book. None holds any trading logic."""
