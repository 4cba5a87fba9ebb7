"""The admin pages and the JSON API."""
