"""The public verbs.

`load`, `match`, `analyze`, `dif` and `save` import the numeric libraries only when they run, so
that a command can show its help at once.
"""
