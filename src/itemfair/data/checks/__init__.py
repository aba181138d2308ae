"""What must hold of the columns and scores before any analysis."""
