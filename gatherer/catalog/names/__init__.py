"""Shared brands and categories: aliases, the names in use, suggestions, and files of aliases."""
