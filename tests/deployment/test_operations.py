import json
import logging
from datetime import timedelta

import pytest
from django.db import DatabaseError
from django.utils import timezone

from freshlane.logs import JsonFormatter, PlainFormatter
from freshlane_hub.catalog.assortments import list_item
from tests.support.cast import api_as


def test_a_hub_with_no_database_is_alive_but_not_ready(client, monkeypatch):
    def fail():
        raise DatabaseError

    monkeypatch.setattr("freshlane.health.Store.objects.exists", fail)
    assert (client.get("/livez").status_code, client.get("/healthz").status_code) == (200, 503)


def test_the_metrics_give_the_age_of_the_oldest_job(north, administrator, client):
    list_item(store=north, name="Fig", share=True)
    north.jobs.update(created_at=timezone.now() - timedelta(hours=1))

    lines = api_as(administrator).get("/metrics").text.splitlines()
    values = dict(line.split() for line in lines if not line.startswith("#"))
    assert float(values["freshlane_oldest_job_age_seconds"]) == pytest.approx(3600, abs=60)
    assert client.get("/metrics").status_code == 401


def test_logs_hold_no_secret():
    text = "GET /sign-in/0a1b, Bearer 2c3d, redis://:4e5f@queue/0 and postgres://hub:6a7b@db/x"
    record = logging.makeLogRecord({"msg": text, "levelname": "ERROR"})
    hidden = "GET /sign-in/***, Bearer ***, redis://:***@queue/0 and postgres://hub:***@db/x"

    assert PlainFormatter().format(record).endswith(hidden)
    assert json.loads(JsonFormatter().format(record))["message"] == hidden
