"""The dashboard: a static page that works through the public API."""
