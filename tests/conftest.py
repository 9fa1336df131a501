import pytest
from hypothesis import HealthCheck, settings

from benchmarks.tasks import DATA

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's networks and files, which is not part of the project."""
    if not DATA.exists():
        pytest.skip(f"the real data sets are not at {DATA.parent}")
    return DATA.parent
