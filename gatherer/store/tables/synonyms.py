"""The admin's synonyms for search."""

from sqlalchemy import BigInteger, Text

from gatherer.store.tables.columns import primary_key, required, table

# The id is a hash of the rule's meaning; see `catalog.synonyms.rules`.
search_synonyms = table("search_synonyms", primary_key("id", BigInteger), required("line", Text))
