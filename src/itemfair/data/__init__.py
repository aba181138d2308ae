"""Reading, scoring and checking a response file."""
