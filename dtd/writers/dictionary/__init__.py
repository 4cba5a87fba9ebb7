"""The data dictionary: a page that describes every element and attribute of a tree."""
