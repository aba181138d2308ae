"""The public verbs and their result classes."""
