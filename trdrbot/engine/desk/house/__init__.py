"""The house analyst: rules that fill every seat without a model, from the same briefs."""
