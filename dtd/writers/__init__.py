"""The extractors: walk the structure tree and write a schema."""
