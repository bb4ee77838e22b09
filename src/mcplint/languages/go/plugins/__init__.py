"""Logic that the rows in `rules/go` name."""
