"""DIF, then bias, then impact, and the verdicts."""
