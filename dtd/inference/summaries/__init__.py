"""Summaries of a stream of values that take bounded memory, and can be merged and revised.

Each has `merge(other)`, which never keeps a part of `other` that could change, and
`revise(removed, added)`, which raises CannotReviseError if the result would not be true.
"""
