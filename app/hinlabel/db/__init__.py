"""The database: connections, tables, migrations, and segments as rows. SQLite and PostgreSQL share all of it."""
