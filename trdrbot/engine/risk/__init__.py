"""Which structure to hold, and how much of it. No I/O and no clock."""
