"""Validation of a document as it streams past."""
