"""Right or lucky: what a record of forecasts has earned. No I/O and no clock."""
