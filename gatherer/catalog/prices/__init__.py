"""Comparing prices: the cheapest offer, totals with shipping, sorting, and past prices."""
