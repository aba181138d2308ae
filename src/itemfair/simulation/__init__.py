"""Designs with known truth, and studies built on them."""
