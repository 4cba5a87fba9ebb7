"""The API's reference at /docs: every route, with an example that can be pasted."""
