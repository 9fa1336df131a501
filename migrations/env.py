"""Alembic's entry point. ``hinlabel.db.migrate`` hands it a connection whose transaction is already open."""

from alembic import context

from hinlabel.db.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
