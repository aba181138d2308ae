"""Saved specifications, and the jobs that call the public verbs many times."""
