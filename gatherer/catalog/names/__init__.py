"""Keeping the shared names: those in use, suggested aliases, and files of aliases."""
