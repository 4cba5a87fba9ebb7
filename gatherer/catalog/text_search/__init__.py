"""Forgiving text search: which products a query's words stand for, and in what order."""
