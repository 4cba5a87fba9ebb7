"""Web views: several sources joined into one table that keeps itself fresh."""
