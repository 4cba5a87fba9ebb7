"""The admin pages: one blueprint for each area."""
