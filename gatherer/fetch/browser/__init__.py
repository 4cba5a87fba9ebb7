"""Renders pages in Chromium, which reaches the network only through the site's HTTP client."""
