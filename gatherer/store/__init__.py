"""The database: its tables, and the records of sites, runs, documents, schemas and mappings."""
