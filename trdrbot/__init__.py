"""An options-trading agent that can tell being right from being lucky."""
