"""Files in and out. Readers turn a file into checked tables, and know nothing of HTTP or the database."""
