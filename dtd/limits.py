"""Limits on input, set well above real feeds. docs/reference/reading.md states them for users."""

MIB = 1 << 20
GIB = 1 << 30

DOCUMENT_BYTES = 32 * GIB
"""One document, after decompression."""

VALUE_BYTES = 100 * MIB
"""One stretch of text with no tag in it, one CDATA section or one comment."""

EDGE_BYTES = 4 * MIB
"""What may stand before the root element, and after it."""

DEPTH = 500
"""Elements inside one another."""

ATTRIBUTES = 2_000
"""Attributes on one element."""

NAMES = 50_000
"""Distinct pairs of parent and element, or of element and attribute, in one document."""

EMPTY_ELEMENTS = 1_000_000
"""Elements in any stretch of a document, beyond those that its values account for."""

ELEMENTS_PER_VALUE = 1_000
"""Empty elements allowed per text or attribute value. Sparse records reach about 50."""

RECORD_ELEMENTS = 500_000
"""Elements in one record, which is held in memory whole."""

EMPTY_CELLS = 50_000_000
"""Cells in the tables made from XML, beyond those that their values account for."""

CELLS_PER_VALUE = 500

COLUMNS = 2_000
"""Columns of delimited text or of a sheet."""

ROW_CHARACTERS = 4_000_000
"""One line of delimited text, or one quoted cell."""

WORKBOOK_BYTES = GIB
"""All parts of a workbook, after decompression."""

SHEET_CELLS = 20_000_000
"""The rectangle from a sheet's first cell to its last filled one, which is held in memory whole."""

COMPRESSION_RATIO = 500
"""Feeds reach about 50; a file of one repeated byte reaches 1,000 and more."""

COMPRESSION_GRACE_BYTES = 32 * MIB
"""The ratio is not checked until this much has been unpacked."""

ARCHIVE_MEMBERS = 100_000
ARCHIVE_NESTING = 3

SCHEMA_PARTS = 500
"""Files in one published schema."""

SCHEMA_BYTES = 32 * MIB
"""One published schema: all its parts after decompression, and a DTD's expanded entities."""

SCHEMA_NESTING = 50
"""Groups in a DTD's content model, or its parameter entities, inside one another."""

SCHEMA_SECONDS = 5
"""Processor time to read an XSD or a RELAX NG schema, or to validate one window with it."""

SCHEMA_SECONDS_PER_MIB = 40
"""More time for a larger schema or window. Ordinary ones need a few seconds."""

SCHEMA_MEMORY = GIB
SCHEMA_MEMORY_PER_BYTE = 150
"""Memory for the same work, and more for each byte of the schema or window."""

WHOLE_ELEMENT_BYTES = 128 * MIB
"""An element that an assertion reads, or a document under RELAX NG. It is held in memory whole."""


def format_size(size: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (1024, "KiB")):
        if size >= unit:
            return f"{size / unit:.3g} {name}"
    return f"{size} bytes"
