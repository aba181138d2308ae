"""Results in sentences and tables of strings, for any medium."""
