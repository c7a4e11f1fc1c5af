"""Runs the product as its users do: as commands, in processes of their own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import AbstractContextManager
from pathlib import Path

import httpx

# A new connection each time, since servers here are killed and started again.
_HTTP = httpx.Client(trust_env=False, timeout=60, limits=httpx.Limits(max_keepalive_connections=0))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        time.sleep(0.05)
    return result


def get_json(url, **options):
    """None while the server is not ready."""
    try:
        response = _HTTP.get(url, **options)
    except httpx.TransportError:
        return None
    return response.json() if response.is_success else None


class Machine(AbstractContextManager):
    """One installation of Freshlane, with a hub's data folder. It ends what it started."""

    def __init__(self, folder, *, scripts=None, quiet=False, **environment):
        self._quiet = quiet
        self.folder = folder
        self._scripts = scripts or Path(sys.executable).parent
        self._environment = os.environ | {"FRESHLANE_DATA_DIR": str(folder / "hub")} | environment
        self._environment["PATH"] = f"{self._scripts}{os.pathsep}{os.environ['PATH']}"
        self._environment.pop("DJANGO_SETTINGS_MODULE", None)
        self._started = []

    def run(self, *arguments, check=True):
        result = subprocess.run(
            [self._scripts / "freshlane", *map(str, arguments)],
            env=self._environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert not check or result.returncode == 0, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def last_line(self, *arguments):
        return self.run(*arguments).stdout.splitlines()[-1]

    def start(self, program, *arguments):
        log = self.folder / f"{len(self._started)}-{Path(program).name}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [self._scripts / program, *map(str, arguments)],
                env=self._environment,
                cwd=self.folder,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        process.log = log
        self._started.append(process)
        return process

    def serve(self, url, program, *arguments):
        process = self.start(program, *arguments)
        wait_for(lambda: process.poll() is not None or get_json(url), url, seconds=300)
        assert process.poll() is None, process.log.read_text()
        return process

    def up(self):
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        return url, self.serve(f"{url}/healthz", "freshlane", "up", "--port", port)

    def enroll(self, hub_url, store, name):
        code = self.last_line("lane", "invite", "--store", store)
        self.run("lane", "enroll", hub_url, code, "--data-dir", self.folder / name)

    def run_lane(self, name, *options):
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        arguments = ["lane", "run", "--data-dir", self.folder / name, "--port", port, *options]
        return Till(url), self.serve(f"{url}/v1/status", "freshlane", *arguments)

    def __exit__(self, *error):
        for process in self._started:
            process.terminate()
        for process in self._started:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            if not self._quiet:
                print(f"--- {process.log.name}\n{process.log.read_text()}")


class Till:
    def __init__(self, url):
        self.url = url

    def status(self):
        return get_json(f"{self.url}/v1/status")

    def weigh(self, photo):
        return self._post("/v1/recognitions", files={"image": photo})

    def first_choice(self, photo):
        return self.weigh(photo)["candidates"][0]["item"]

    def sell(self, weighing, item):
        path = f"/v1/recognitions/{weighing['id']}/outcome"
        return self._post(path, json={"item": item, "by": "cashier"})

    def _post(self, path, **options):
        response = _HTTP.post(self.url + path, **options)
        assert response.status_code == 200, response.text
        return response.json()
