"""The table of saved extractors."""
