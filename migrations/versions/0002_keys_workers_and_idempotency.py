"""API keys, the workers' presence, and the idempotency keys of runs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("rights", sa.Text, nullable=False),
        sa.Column("networks", sa.JSON),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("alive_until", sa.Double, nullable=False),
    )
    op.add_column("runs", sa.Column("idempotency_key", sa.Text))
    op.add_column("runs", sa.Column("request_digest", sa.Text))
    op.create_index("ix_runs_network_id_runs_idempotency_key", "runs", ["network_id", "idempotency_key"], unique=True)
