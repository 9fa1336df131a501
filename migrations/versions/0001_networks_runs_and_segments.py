"""Networks, runs, and the segments that hold their sheets."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _belongs_to(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "networks",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("catalog", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runs",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("network_id", _Id, _belongs_to("networks"), nullable=False),
        sa.Column("network_version", sa.BigInteger, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("lease_until", sa.Double),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double),
        sa.Column("catalog", sa.JSON, nullable=False),
        sa.Column("parameters", sa.JSON, nullable=False),
        sa.Column("diagnostics", sa.JSON),
        sa.Column("warnings", sa.JSON),
        sa.Column("error", sa.JSON),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Index(None, "status", "id"),
        sa.Index(None, "network_id", "id"),
        sa.Index(None, "network_id", "network_version"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "segments",
        sa.Column("id", _Id, primary_key=True, autoincrement=False),
        sa.Column("network_id", _Id, _belongs_to("networks"), nullable=False),
        sa.Column("run_id", _Id, _belongs_to("runs"), index=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.Index(None, "network_id", "run_id"),
    )
    op.create_table(
        "placements",
        sa.Column("segment_id", _Id, _belongs_to("segments"), primary_key=True, autoincrement=False),
        sa.Column("network_id", sa.BigInteger, nullable=False),
        sa.Column("sheet", sa.Text, nullable=False),
        sa.Column("first_key", sa.LargeBinary, nullable=False),
        sa.Column("since_version", sa.BigInteger, nullable=False),
        sa.Column("until_version", sa.BigInteger),
        sa.Index(None, "network_id", "sheet", "first_key"),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Segments are compressed already, or are floats that do not compress; trying again would only cost time.
        op.execute("ALTER TABLE segments ALTER COLUMN data SET STORAGE EXTERNAL")
