"""Who may use the admin pages and the API."""
