"""HTML pages: reading them, their blocks, their products, and extractors learned by example."""
