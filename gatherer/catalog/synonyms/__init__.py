"""The synonyms that an admin gives to search."""
