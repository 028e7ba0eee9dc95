import pytest

from jupyter_profiler.cluster.allowlist import check_allowed, is_allowed
from jupyter_profiler.cluster.host import parse_host
from jupyter_profiler.config import Profiler
from jupyter_profiler.errors import ForbiddenError

RULES = ["*.Lab.example", "gpu1:6009", "10.1.0.0/16", "10.2.*", "[::1]:7", "fd00::/8"]


@pytest.mark.parametrize(
    "host", ["a.lab.example:1", "x=grpc://GPU1", "10.1.2.3:4", "10.2.0.1", "[0::1]:7", "[fd00::5]:1"]
)
def test_allowed(host):
    assert check_allowed(parse_host(host), Profiler(allowed_hosts=RULES)) is None


@pytest.mark.parametrize(
    "host", ["lab.example.org", "gpu1:22", "10.3.0.1", "10.2.other.example", "[::1]:8", "gpu1=other"]
)
def test_refused(host):
    with pytest.raises(ForbiddenError, match="allowed_hosts"):
        check_allowed(parse_host(host), Profiler(allowed_hosts=RULES))


def test_a_rule_may_hold_ranges():
    profiler = Profiler(allowed_hosts=["gpu[01-04,07]:6009, r[1-2]n*", "[::1]:[7-8]"])
    hosts = ["gpu04", "gpu07", "r2n9:1", "[::1]:8", "gpu05", "gpu4", "gpu0", "gpu01:22", "r3n1", "[::1]:9"]
    assert [host for host in hosts if is_allowed(parse_host(host), profiler)] == hosts[:4]
