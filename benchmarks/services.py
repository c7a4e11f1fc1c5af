"""A hub on real PostgreSQL, Redis, gunicorn and Celery, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

import django
import psutil

from tests.support.processes import Machine, free_port, is_listening, wait_for

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path())
SETTINGS = "-c shared_buffers=512MB -c random_page_cost=1.1 -c jit=off -c max_wal_size=8GB"


class Services(AbstractContextManager):
    """Starts and stops the services. It sets Django up too, so the caller can use the database."""

    def __init__(self, **environment: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="freshlane-benchmark-"))
        self.folder.chmod(0o755)
        self._postgres, self._redis, self._web = free_port(), free_port(), free_port()
        self.url = f"http://127.0.0.1:{self._web}"
        os.environ |= environment | {
            "DJANGO_SETTINGS_MODULE": "freshlane.settings",
            "FRESHLANE_DATA_DIR": str(self.folder / "hub"),
            "FRESHLANE_SECOND_LOOK": "off",  # Simulated examples have no real photos to show it.
            "DATABASE_URL": f"postgres://freshlane@127.0.0.1:{self._postgres}/postgres",
            "REDIS_URL": f"redis://127.0.0.1:{self._redis}/0",
        }
        self.machine = Machine(self.folder, quiet=True, FRESHLANE_THREADS="1")

    def __enter__(self) -> Services:
        (self.folder / "postgres").mkdir()
        if os.geteuid() == 0:
            shutil.chown(self.folder / "postgres", "postgres")
        self._as_postgres(
            "initdb", "-U", "freshlane", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8"
        )
        self.postgres("start")
        self.start_redis()
        self.machine.run("migrate")
        django.setup()
        return self

    def __exit__(self, *error: object) -> None:
        self.machine.__exit__()
        self.postgres("stop", "-m", "immediate")
        shutil.rmtree(self.folder, ignore_errors=True)

    def postgres(self, *action: str) -> None:
        options = f"-p {self._postgres} -h 127.0.0.1 -k {self.folder / 'postgres'} {SETTINGS}"
        self._as_postgres(
            "pg_ctl", "-w", "-l", self.folder / "postgres/log", "-o", options, *action
        )

    def start_redis(self) -> None:
        options = ["--appendonly", "yes", "--maxmemory-policy", "noeviction", "--bind", "127.0.0.1"]
        self.redis = self.machine.start(
            shutil.which("redis-server"), "--port", self._redis, *options
        )
        wait_for(lambda: is_listening(self._redis), "Redis")

    def start_web(self) -> None:
        options = ["--bind", f"127.0.0.1:{self._web}", "--workers", 2, "--threads", 4]
        self.web = self.machine.serve(f"{self.url}/healthz", "gunicorn", "freshlane.wsgi", *options)

    def start_celery(self, *role: object) -> subprocess.Popen:
        return self.machine.start("celery", "-A", "freshlane_workers", *role)

    def start_worker(self, concurrency: int = 1) -> subprocess.Popen:
        return self.start_celery(
            "worker", "--concurrency", concurrency, "--without-mingle", "-n", f"w{free_port()}"
        )

    def _as_postgres(self, program: str, *arguments: object) -> None:
        user = "postgres" if os.geteuid() == 0 else None
        command = [POSTGRES / program, "-D", self.folder / "postgres", *arguments]
        subprocess.run(command, user=user, cwd="/", check=True, stdout=subprocess.DEVNULL)


def kill_with_children(process: subprocess.Popen) -> None:
    for one in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
        one.kill()
    process.wait()
