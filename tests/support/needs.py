"""What a test may need from the machine. Without it, the test skips and says why."""

import os
import shutil
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from freshlane_vision.errors import EncoderUnavailableError
from freshlane_vision.recipes import get_recipe

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def grocery():
    data = Path(os.environ.get("FRESHLANE_TEST_DATA") or REPOSITORY.parent / "shared" / "data")
    if not (data / "grocery" / "train").is_dir():
        pytest.skip(f"The Grocery Store photos are not in {data}. Set FRESHLANE_TEST_DATA.")
    return data.resolve() / "grocery"


@pytest.fixture(scope="session")
def real_recipe():
    recipe = get_recipe("fusion")
    try:
        recipe.prepare()
    except EncoderUnavailableError as error:
        pytest.skip(str(error))
    return recipe


@pytest.fixture(scope="session")
def postgres_server():
    if not (url := os.environ.get("FRESHLANE_TEST_DATABASE_URL")):
        pytest.skip("PostgreSQL is needed. Set FRESHLANE_TEST_DATABASE_URL.")
    return url


@pytest.fixture
def empty_postgres_database(postgres_server):
    name = f"freshlane_test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres_server, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield urlsplit(postgres_server)._replace(path=f"/{name}").geturl()
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def redis_url():
    if not (url := os.environ.get("FRESHLANE_TEST_REDIS_URL")):
        pytest.skip("Redis is needed. Set FRESHLANE_TEST_REDIS_URL to one that nothing else uses.")
    return url


@pytest.fixture(scope="session")
def chromium():
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    pytest.skip("Chromium is needed, and is not on the PATH.")
