"""Everything that decides or trades. Nothing here knows about a screen."""
