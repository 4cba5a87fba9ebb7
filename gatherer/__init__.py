"""The service: sites, runs, storage and the command line."""
