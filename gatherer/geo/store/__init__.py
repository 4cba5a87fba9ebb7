"""What the database keeps about places."""
