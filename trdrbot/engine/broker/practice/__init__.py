"""An exchange with its own ledger and Alpaca's rules, and a market generated from a seed."""
