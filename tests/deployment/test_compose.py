"""No image is built here. The file is validated, and its commands are run as processes."""

import json
import ssl
import subprocess
import sys

import httpx
import pytest

from tests.support.needs import REPOSITORY
from tests.support.pictures import photo, photo_folder
from tests.support.processes import Machine, free_port, is_listening, wait_for


@pytest.fixture
def compose(program):
    def config(**environment):
        command = [
            program("docker-compose"),
            "--env-file",
            "/dev/null",
            "config",
            "--format",
            "json",
        ]
        return subprocess.run(
            command, cwd=REPOSITORY, env=environment, capture_output=True, text=True
        )

    return config


def test_it_has_no_built_in_secret(compose):
    assert "POSTGRES_PASSWORD" in compose(FRESHLANE_HOST="hub.example.com").stderr


def test_a_lane_enrols_and_learns_through_its_commands(
    compose, program, tmp_path, tiny_encoder, empty_postgres_database
):
    web, tls, redis = free_port(), free_port(), free_port()
    configured = compose(FRESHLANE_HOST=f"localhost:{tls}", POSTGRES_PASSWORD="given")
    services = json.loads(configured.stdout)["services"]
    assert all("healthcheck" in service for name, service in services.items() if name != "migrate")
    environment = (
        services["web"]["environment"]
        | services["proxy"]["environment"]
        | {
            "DATABASE_URL": empty_postgres_database,
            "REDIS_URL": f"redis://127.0.0.1:{redis}/0",
            "GUNICORN_CMD_ARGS": f"--bind 127.0.0.1:{web}",
            "FRESHLANE_UPSTREAM": f"127.0.0.1:{web}",
            "FRESHLANE_BIND": "127.0.0.1",
            "FRESHLANE_HTTP_PORT": str(free_port()),
            "XDG_DATA_HOME": str(tmp_path),
            "XDG_CONFIG_HOME": str(tmp_path),
        }
    )
    hub = environment["FRESHLANE_URL"]

    with Machine(tmp_path, **environment) as machine:

        def start(name, *more):
            first, *rest = (
                one.replace("/etc/caddy", str(REPOSITORY / "deploy"))
                for one in services[name]["command"]
            )
            return machine.start(
                program(first) if first in ("redis-server", "caddy", "env") else first, *rest, *more
            )

        start("redis", "--port", redis, "--bind", "127.0.0.1")
        assert start("migrate").wait() == 0
        processes = {name: start(name) for name in ("web", "worker", "beat", "proxy")}
        machine.run("store", "add", "s1", "--recipe", "veggievision")
        machine.run("photos", "import", photo_folder(tmp_path / "photos"), "--store", "s1")
        authority = tmp_path / "caddy/pki/authorities/local/root.crt"
        wait_for(
            lambda: authority.exists() and is_listening(web) and is_listening(tls), "the proxy"
        )

        code = machine.last_line("lane", "invite", "--store", "s1")
        enroll = ["lane", "enroll", hub, code, "--data-dir", "lane"]
        assert "CERTIFICATE_VERIFY_FAILED" in machine.run(*enroll, check=False).stderr
        machine.run(*enroll, "--ca-file", authority)
        till, _ = machine.run_lane("lane", "--poll", 1)
        first = wait_for(lambda: till.status()["model"], "a model")
        till.sell(till.weigh(photo("Plum")), "Plum")
        wait_for(lambda: till.status()["model"] != first, "the next model")
        assert till.first_choice(photo("Plum", 1)) == "Plum"

        link = machine.last_line("user", "invite", "operator@example.com")
        trust = ssl.create_default_context(cafile=authority)
        with httpx.Client(
            base_url=hub, verify=trust, follow_redirects=True, trust_env=False
        ) as browser:
            assert "Needs attention" in browser.get(link).text
            assert "freshlane_oldest_job_age_seconds" in browser.get("/metrics").text
        for name in ("web", "worker", "beat"):
            kind, *check = (
                one.replace("$$", "$").replace(":8000", f":{web}")
                for one in services[name]["healthcheck"]["test"]
            )
            assert (
                machine.start(*(["/bin/sh", "-c"] if kind == "CMD-SHELL" else []), *check).wait()
                == 0
            )
        logged = [
            json.loads(line)
            for line in processes["worker"].log.read_text().splitlines()
            if line.startswith("{")
        ]
        assert any("was released" in entry["message"] for entry in logged)

        check = machine.start(
            sys.executable, REPOSITORY / "manage.py", "check", "--deploy", "--fail-level", "WARNING"
        )
        assert check.wait() == 0, check.log.read_text()
