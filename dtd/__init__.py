"""Infer a DTD, XSD or RELAX NG from XML. docs/reference/schemas.md describes these names."""

from typing import TYPE_CHECKING

from dtd.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from dtd.drift.comparison import find_drift
    from dtd.errors import DocumentError
    from dtd.inference.structure import StructureTree
    from dtd.validation.validator import validate
    from dtd.writers.dictionary.page import extract_dictionary
    from dtd.writers.dtd import extract_dtd
    from dtd.writers.relaxng.compact_syntax import extract_rnc
    from dtd.writers.relaxng.xml_syntax import extract_rng
    from dtd.writers.xsd import extract_xsd
else:
    __getattr__ = lazy_exports(
        __name__,
        DocumentError="errors",
        StructureTree="inference.structure",
        find_drift="drift.comparison",
        validate="validation.validator",
        extract_dictionary="writers.dictionary.page",
        extract_dtd="writers.dtd",
        extract_rnc="writers.relaxng.compact_syntax",
        extract_rng="writers.relaxng.xml_syntax",
        extract_xsd="writers.xsd",
    )

__all__ = [
    "DocumentError",
    "StructureTree",
    "extract_dictionary",
    "extract_dtd",
    "extract_rnc",
    "extract_rng",
    "extract_xsd",
    "find_drift",
    "validate",
]
