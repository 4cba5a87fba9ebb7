"""Where a site is, and whom it is for."""
