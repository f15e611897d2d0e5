"""Simulated agents, skilled and not, put through the real scoring and sizing code."""
