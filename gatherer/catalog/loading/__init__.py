"""Loading a run's products: rewriting its records, keeping their keys, storing what differs."""
