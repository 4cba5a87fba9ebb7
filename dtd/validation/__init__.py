"""Validating documents against a DTD, an XSD or a RELAX NG schema."""
