"""Work to be done, the leases that guard it, and the worker that does it."""
