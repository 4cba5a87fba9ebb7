"""Searching the catalogue: pages of results, their order, totals and facets."""
