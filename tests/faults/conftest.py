from contextlib import closing

import pytest

from tests.faults.services import Postgres, Redis


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def broker(tmp_path):
    with closing(Redis(tmp_path)) as server:
        yield server
