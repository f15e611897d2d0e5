"""What a structure is worth, under the market's odds and under a view. No I/O and no clock."""
