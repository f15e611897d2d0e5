"""What the journal holds. Each event knows how it changes the book, and how to tell the operator."""
