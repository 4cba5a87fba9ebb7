"""How often things change."""
