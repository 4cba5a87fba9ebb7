"""`tables`, which needs no database."""
