"""Watched prices: of one product, or of the cheapest offer in its group."""
