"""The HTTP application, and what the routes of all features share."""
