import pytest
from hypothesis import HealthCheck, settings

from benchmarks.tasks import DATA
from hinlabel.db.migrate import opened_database
from tests.postgres import running_postgres
from tests.processes import serving

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgresql"], default="sqlite", help="the database to test on")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's networks and files, which is not part of the project."""
    if not DATA.exists():
        pytest.skip(f"the real data sets are not at {DATA.parent}")
    return DATA.parent


@pytest.fixture(scope="session")
def new_database_url(request, tmp_path_factory):
    """Makes empty databases of the kind that --database names."""
    if request.config.getoption("database") == "sqlite":
        yield lambda: f"sqlite:///{tmp_path_factory.mktemp('database')}/hinlabel.db"
    else:
        with running_postgres() as server:
            yield server.new_database


@pytest.fixture
def database(new_database_url):
    with opened_database(new_database_url()) as opened:
        yield opened


@pytest.fixture(scope="session")
def service(new_database_url):
    """One real service for all the tests that leave it running."""
    with serving(new_database_url()) as process:
        yield process
