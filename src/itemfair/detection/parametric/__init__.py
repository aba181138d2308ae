"""The DIF methods that compare each group's own item parameters."""
