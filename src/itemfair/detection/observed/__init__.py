"""The DIF methods that match people on an observed score."""
