"""Groups of options that several commands take, and the values that they make."""
