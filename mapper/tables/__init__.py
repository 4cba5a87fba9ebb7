"""Typed rows from HTML pages and from any XML."""
