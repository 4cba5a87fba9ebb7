"""Infer a DTD or an XSD from XML documents. docs/reference/schemas.md describes these names."""

from typing import TYPE_CHECKING

from dtd.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from dtd.errors import DocumentError
    from dtd.inference.structure import StructureTree
    from dtd.validation.validator import validate
    from dtd.writers.dtd import extract_dtd
    from dtd.writers.xsd import extract_xsd
else:
    __getattr__ = lazy_exports(
        __name__,
        DocumentError="errors",
        StructureTree="inference.structure",
        validate="validation.validator",
        extract_dtd="writers.dtd",
        extract_xsd="writers.xsd",
    )

__all__ = ["DocumentError", "StructureTree", "extract_dtd", "extract_xsd", "validate"]
