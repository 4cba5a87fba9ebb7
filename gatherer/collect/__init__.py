"""Fetches a site's documents from a URL, a file or a folder."""
