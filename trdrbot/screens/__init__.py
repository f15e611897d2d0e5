"""Arrangements of panes, and the keys that turn into commands."""
