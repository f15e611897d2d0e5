"""Where orders go and quotes come from: Alpaca, or the practice exchange."""
