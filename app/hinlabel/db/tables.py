"""The tables. A change here needs a migration; a test holds the two together."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(column_0_N_label)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

_Id = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER keys count up by themselves there

networks = Table(
    "networks",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("version", BigInteger, nullable=False),
    Column("catalog", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# A run's row is also its job in the queue. Times are seconds since 1970 on the database's clock.
runs = Table(
    "runs",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("network_id", ForeignKey("networks.id", ondelete="CASCADE"), nullable=False),
    Column("network_version", BigInteger, nullable=False),
    Column("status", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("lease_until", Double),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("catalog", JSON, nullable=False),
    Column("parameters", JSON, nullable=False),
    Column("diagnostics", JSON),
    Column("warnings", JSON),
    Column("error", JSON),
    Column("request", JSON, nullable=False),  # the parameters in full, which only the worker reads
    Column("idempotency_key", Text),
    Column("request_digest", Text),
    Index(None, "network_id", "idempotency_key", unique=True),
    Index(None, "status", "id"),
    Index(None, "network_id", "id"),
    Index(None, "network_id", "network_version"),
    sqlite_autoincrement=True,
)

# One piece of a sheet, as an Arrow IPC stream. It is visible only once it has a placement.
segments = Table(
    "segments",
    metadata,
    Column("id", _Id, primary_key=True, autoincrement=False),
    Column("network_id", ForeignKey("networks.id", ondelete="CASCADE"), nullable=False),
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    Column("data", LargeBinary, nullable=False),
    Index(None, "network_id", "run_id"),
)

# Where a segment lies in its sheet, in the versions from since_version up to, but not including, until_version.
placements = Table(
    "placements",
    metadata,
    Column("segment_id", ForeignKey("segments.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("network_id", BigInteger, nullable=False),
    Column("sheet", Text, nullable=False),
    Column("first_key", LargeBinary, nullable=False),
    Column("since_version", BigInteger, nullable=False),
    Column("until_version", BigInteger),
    Index(None, "network_id", "sheet", "first_key"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("rights", Text, nullable=False),
    Column("networks", JSON),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("alive_until", Double, nullable=False),
)
