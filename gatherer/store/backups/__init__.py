"""One file that holds a whole installation, and that any of the databases can load."""
