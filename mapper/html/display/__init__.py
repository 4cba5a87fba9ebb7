"""Showing a gathered page as it looks, with nothing left in it that loads or runs."""
