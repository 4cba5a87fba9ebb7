"""The tables that say which tables a site has."""
