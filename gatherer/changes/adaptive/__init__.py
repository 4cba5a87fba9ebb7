"""Fetching each document as often as it deserves."""
