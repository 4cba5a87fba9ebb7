"""The stored products: loading them with history, searching them, and grouping them."""
