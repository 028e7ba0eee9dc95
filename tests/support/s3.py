"""A real S3 server, SeaweedFS, on loopback."""

import contextlib
import json

from .daemons import daemon, is_listening
from .processes import free_port

KEY, SECRET = "profiler", "profiler-secret"


def s3_settings(endpoint):
    """The environment that leads a client to `endpoint`, and to nowhere else."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


@contextlib.contextmanager
def s3_server(folder):
    """Yields its URL."""
    identity = {
        "name": KEY,
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "List", "Write"],
    }
    reader = {
        "name": "reader",
        "credentials": [{"accessKey": "reader", "secretKey": SECRET}],
        "actions": ["Read", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity, reader]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = {name: free_port() for name in names}
    command = [
        *("weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", f"-dir={folder}"),
        *("-s3", f"-s3.config={folder / 's3.json'}", "-s3.port.iceberg=0", "-master.telemetry=false"),
        *("-master.raftHashicorp", "-master.electionTimeout=500ms", "-master.volumeSizeLimitMB=256"),
        *("-volume.max=100", "-volume.minFreeSpace=0"),
        *(f"-filer.localSocket={folder / 'filer'}", f"-s3.localSocket={folder / 's3'}"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with daemon(command, folder / "log", lambda: is_listening(ports["s3.port"]), cwd=folder):
        yield f"http://127.0.0.1:{ports['s3.port']}"
