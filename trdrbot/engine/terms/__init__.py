"""The trader's nouns: plain values shared by every other package."""
