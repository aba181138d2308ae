"""The default DIF method, with both groups in one model."""
