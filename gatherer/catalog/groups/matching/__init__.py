"""Decides which offers are the same product. Pure functions, with no database."""
