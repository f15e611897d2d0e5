"""The state that the journal's events fold into. Only events change it."""
