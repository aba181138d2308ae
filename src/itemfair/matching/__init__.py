"""Propensity scores, matching and balance."""
