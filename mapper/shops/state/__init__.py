"""Products and links in the data that a page embeds for its scripts, which are never run."""
