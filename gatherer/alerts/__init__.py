"""Tells admins, by webhook or Apprise, what needs their attention."""
