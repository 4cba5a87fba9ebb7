"""Reads the main list of a category or search page from its repeated structure."""
