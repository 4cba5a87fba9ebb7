"""CSV, JSON Lines and Parquet, as every command and route writes them."""
