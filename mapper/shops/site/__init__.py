"""A shop's pages taken together: its templates, and each of its products once."""
