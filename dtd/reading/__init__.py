"""Bytes to XML: unpack, decode, mend what has one meaning, refuse the rest."""
