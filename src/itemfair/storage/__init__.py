"""Result folders: written whole, and read back."""
