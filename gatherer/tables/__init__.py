"""Documents as real SQL tables, with history."""
