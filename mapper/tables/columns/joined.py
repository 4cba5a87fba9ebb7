"""A column's cells as one string of UTF-8, which is quick to store, search and convert."""

SEPARATOR = "\0"


def split_cells(joined: bytes) -> list[str]:
    return joined.decode().split(SEPARATOR)
