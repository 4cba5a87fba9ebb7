"""The demo: sample sites on loopback servers."""
