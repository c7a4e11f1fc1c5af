"""What a test may need from the machine. Without it, the test skips and says why."""

import os
import re
import shutil
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from playwright.sync_api import expect, sync_playwright

from freshlane_vision.errors import EncoderUnavailableError
from freshlane_vision.recipes import get_recipe
from tests.support.processes import Machine, free_port, is_listening, wait_for

REPOSITORY = Path(__file__).parents[2]
DATA = Path(os.environ.get("FRESHLANE_TEST_DATA") or REPOSITORY.parent / "shared" / "data")


@pytest.fixture(scope="session")
def grocery():
    if not (DATA / "grocery" / "train").is_dir():
        pytest.skip(f"The Grocery Store photos are not in {DATA}. Set FRESHLANE_TEST_DATA.")
    return DATA.resolve() / "grocery"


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


@pytest.fixture
def redis_url(program, tmp_path):
    """A server of the test's own, since workers take whatever is on theirs."""
    port = free_port()
    with Machine(tmp_path, quiet=True) as machine:
        machine.start(program("redis-server"), "--port", port, "--bind", "127.0.0.1", "--save", "")
        wait_for(lambda: is_listening(port), "Redis")
        yield f"redis://127.0.0.1:{port}/0"


@pytest.fixture(scope="session")
def chromium():
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    pytest.skip("Chromium is needed, and is not on the PATH.")


@pytest.fixture(scope="session")
def plu_lists():
    if not (DATA / "plu").is_dir():
        pytest.skip(f"The PLU lists are not in {DATA}. Set FRESHLANE_TEST_DATA.")
    return DATA / "plu"


@pytest.fixture(scope="session")
def program():
    def find(name):
        return shutil.which(name) or pytest.skip(f"{name} is needed, and is not on the PATH.")

    return find


@pytest.fixture
def page(chromium):
    """A browser tab that fails its test on a script's error, or a request beyond this machine."""
    problems = []
    # Playwright keeps an event loop in this thread, which Django would take for an async view's.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on(
            "request",
            lambda asked: (
                re.match(r"data:|http://(127.0.0.1|localhost):", asked.url)
                or problems.append(asked.url)
            ),
        )
        tab.on("dialog", lambda dialog: dialog.accept())
        expect.set_options(timeout=30_000)
        yield tab
    assert problems == []
