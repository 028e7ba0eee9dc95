"""500 captures of a real worker, each with its report, on one server: do memory, threads and descriptors stay flat?"""

import tempfile
from pathlib import Path

import psutil

from tests.support.servers import Server, jupyter_server
from tests.support.workers import Worker

from .measure import hardware, print_table

CYCLES = 500
READINGS_AT = (50, 100, 250, 500)


def reading(server: Server, cycle: int) -> list[str]:
    main = psutil.Process(server.process.pid)
    children = main.children(recursive=True)
    return [
        str(cycle),
        f"{main.memory_info().rss / 1e6:.0f}",
        str(main.num_threads()),
        str(main.num_fds()),
        str(len(children)),
        f"{sum(child.memory_info().rss for child in children) / 1e6:.0f}",
        str(sum(child.num_fds() for child in children)),
    ]


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder, Worker("jax") as worker:
        with jupyter_server(Path(folder, "root")) as server:
            for cycle in range(1, CYCLES + 1):
                route = (
                    f"jupyter-profiler/capture_profile?service_addr={worker.address}&duration=100&num_retry=3"
                )
                run = server.request(route, "POST").json()["capture"]["id"]
                assert server.api(f"captures/{run}/view").json()["hosts"]
                if cycle in READINGS_AT:
                    rows.append(reading(server, cycle))
        assert worker.process.poll() is None
    print(f"{hardware()}\n")
    header = [
        "captures",
        "server, MB",
        "threads",
        "descriptors",
        "analysis processes",
        "their MB",
        "their descriptors",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
