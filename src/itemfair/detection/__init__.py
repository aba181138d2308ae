"""DIF methods, one a file, and the purification loop that they share."""
