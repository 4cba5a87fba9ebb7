"""Completions of what a shopper is typing."""
