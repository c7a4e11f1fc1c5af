import os

import pytest

pytest_plugins = [
    "tests.support.cameras",
    "tests.support.cast",
    "tests.support.needs",
    "tests.support.produce",
    "tests.support.s3",
    "tests.support.tiny_encoder",
]

_skipped = []


def pytest_runtest_logreport(report):
    if report.skipped:
        _skipped.append(report.nodeid)


pytest_collectreport = pytest_runtest_logreport


def pytest_sessionfinish(session):
    if _skipped and os.environ.get("FRESHLANE_TEST_NO_SKIPS"):
        print(f"\nFRESHLANE_TEST_NO_SKIPS is set, and {len(_skipped)} tests were skipped.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
