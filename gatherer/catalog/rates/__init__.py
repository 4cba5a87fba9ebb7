"""Exchange rates: converting with them, their files, their storage and their scheduled source."""
