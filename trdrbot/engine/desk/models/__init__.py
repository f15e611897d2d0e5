"""Structured answers from a chain of hosted or local models."""
