"""A real S3 server on loopback. The fixture gives the environment that points a hub at it."""

import boto3
import pytest
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.processes import Machine, free_port, wait_for


@pytest.fixture
def s3(program, tmp_path):
    port, folder = free_port(), tmp_path / "s3"
    folder.mkdir()
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test secret"}
    ports = [
        f"-{one}.port{kind}={free_port()}"
        for one in ("master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    endpoint = f"http://127.0.0.1:{port}"
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, **{k.lower(): v for k, v in keys.items()}
    )

    def takes_files():
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="hub")
            return client.put_object(Bucket="hub", Key="probe", Body=b"1")
        except BotoCoreError, ClientError:
            return False

    with Machine(folder, quiet=True, **keys) as machine:
        options = [
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            f"-dir={folder}",
            "-master.volumeSizeLimitMB=16",
            "-volume.max=40",
            "-master.telemetry=false",
            "-s3.port.iceberg=0",
        ]
        server = machine.start(
            program("weed"),
            "server",
            "-s3",
            f"-s3.port={port}",
            f"-s3.port.grpc={free_port()}",
            *ports,
            *options,
        )
        wait_for(takes_files, "the S3 server")
        yield keys | {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_DEFAULT_REGION": "us-east-1",
            "FRESHLANE_S3_BUCKET": "hub",
        }
        server.kill()
