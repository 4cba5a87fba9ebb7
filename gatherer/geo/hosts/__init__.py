"""Where a host is (GeoCensus, section 2.2.2.1)."""
