"""Feeds to products: the shared product DTD, mappings, and the matcher that suggests them."""
