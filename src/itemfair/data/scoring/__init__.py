"""From the cells of the item columns to scores."""
