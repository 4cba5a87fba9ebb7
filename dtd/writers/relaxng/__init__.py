"""RELAX NG: one grammar of patterns, printed in the XML syntax or in the compact one."""
