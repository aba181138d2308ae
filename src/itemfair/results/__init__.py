"""What an analysis found, as typed records that hold no person's data."""
