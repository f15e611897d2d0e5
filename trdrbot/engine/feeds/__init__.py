"""Data from outside the broker."""
