"""All the code that touches money. No model is consulted here."""
