"""The version of the rules by which records become products."""

REWRITER_VERSION = 4
"""Raise this when the same record would give another product, to rewrite stored ones."""
