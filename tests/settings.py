"""The product's settings, kept away from any real hub on this machine."""

import atexit
import os
import shutil
import tempfile

for name in [*os.environ]:
    is_for_tests = name.startswith("FRESHLANE_TEST_")
    finds_the_encoder = name in ("FRESHLANE_CACHE_DIR", "FRESHLANE_ENCODER_DIR")
    is_ours = name.startswith("FRESHLANE_") or name in ("DATABASE_URL", "REDIS_URL")
    if is_ours and not is_for_tests and not finds_the_encoder:
        del os.environ[name]
os.environ["FRESHLANE_DATA_DIR"] = tempfile.mkdtemp(prefix="freshlane-tests-")
# The large encoder is slow, so the tests that are about it ask for it.
os.environ["FRESHLANE_SECOND_LOOK"] = "off"
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["FRESHLANE_THREADS"] = "1"  # The workers already fill the cores.
atexit.register(shutil.rmtree, os.environ["FRESHLANE_DATA_DIR"], ignore_errors=True)

import dj_database_url  # noqa: E402

from freshlane.settings import *  # noqa: E402, F403
from freshlane.settings import DATABASES, FRESHLANE_DATA_DIR  # noqa: E402

if url := os.environ.get("FRESHLANE_TEST_DATABASE_URL"):
    DATABASES["default"] = dj_database_url.parse(url)
else:
    # In a file, because threads share it.
    DATABASES["default"] |= {"CONN_MAX_AGE": 0, "TEST": {"NAME": FRESHLANE_DATA_DIR / "test.db"}}
FRESHLANE_RETRAIN_DELAY = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
