"""A real kube-apiserver with RBAC. There is no kubelet: the tests write each pod's status."""

import contextlib
import json
import ssl
import subprocess
import urllib.parse
import urllib.request

import pytest

import jupyter_profiler as jp
from jupyter_profiler.cluster import kubernetes
from jupyter_profiler.cluster.discovery import discover
from jupyter_profiler.config import load_profiler
from jupyter_profiler.errors import ForbiddenError, InputError, NotFoundError
from tests.support.daemons import daemon, is_listening
from tests.support.processes import free_port, run_cli, wait_until
from tests.support.servers import jupyter_server

TOKENS = "admin-token,admin,1,system:masters\nada-token,ada,2\n"
COMPLETION = "batch.kubernetes.io/job-completion-index"


class Cluster:
    def __init__(self, folder):
        self.port = free_port()
        self.folder = folder
        self.certificate = folder / "apiserver.crt"

    def call(self, method, path, body=None, token="admin-token"):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = urllib.request.Request(
            f"https://127.0.0.1:{self.port}{path}",
            body and json.dumps(body).encode(),
            {"Authorization": f"Bearer {token}", "Content-Type": kind},
            method=method,
        )
        trust = ssl.create_default_context(cafile=self.certificate)
        with urllib.request.urlopen(request, context=trust, timeout=60) as response:
            return response.read()

    def answers(self, path, token="admin-token"):
        with contextlib.suppress(OSError):
            return self.call("GET", path, token=token)

    def kubeconfig(self, token):
        server = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": str(self.certificate)}
        settings = {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
        }
        (self.folder / token).write_text(json.dumps(settings))
        return str(self.folder / token)

    def let_ada_list_pods(self):
        """The one rule that the manual asks for."""
        rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/ml"
        named = {"metadata": {"name": "profiler"}}
        rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}
        self.call("POST", f"{rbac}/roles", {**named, "rules": [rule]})
        binding = {
            "subjects": [{"kind": "User", "name": "ada"}],
            "roleRef": {"kind": "Role", "name": "profiler"},
        }
        self.call("POST", f"{rbac}/rolebindings", {**named, **binding})
        wait_until(lambda: self.answers("/api/v1/namespaces/ml/pods", "ada-token"))

    def add_pod(self, name, labels, ip="127.0.0.1", ports=None, phase="Running", annotations=None):
        ports = [{"name": key, "containerPort": port} for key, port in (ports or {}).items()]
        spec = {"nodeName": "node", "containers": [{"name": "main", "image": "none", "ports": ports}]}
        metadata = {"name": name, "labels": labels, "annotations": annotations}
        self.call("POST", "/api/v1/namespaces/ml/pods", {"metadata": metadata, "spec": spec})
        status = {"phase": phase, **({"podIP": ip, "podIPs": [{"ip": ip}]} if ip else {})}
        self.call("PATCH", f"/api/v1/namespaces/ml/pods/{name}/status", {"status": status})

    def delete_pod(self, name):
        """With no kubelet to confirm it, the pod stays terminating."""
        self.call("DELETE", f"/api/v1/namespaces/ml/pods/{name}")


@pytest.fixture(scope="module")
def api_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    cluster, port, key = Cluster(folder), free_port(), folder / "accounts.key"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    (folder / "tokens.csv").write_text(TOKENS)
    store, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
    etcd = [
        *("etcd", f"--data-dir={folder / 'etcd'}", "--unsafe-no-fsync"),
        *(f"--listen-client-urls={store}", f"--advertise-client-urls={store}", f"--listen-peer-urls={peer}"),
        *(f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"),
    ]
    server = [
        *(
            "kube-apiserver",
            f"--etcd-servers={store}",
            f"--cert-dir={folder}",
            f"--secure-port={cluster.port}",
        ),
        *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
        *("--authorization-mode=RBAC", f"--token-auth-file={folder / 'tokens.csv'}"),
        *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
        *("--service-account-issuer=https://127.0.0.1", "--service-cluster-ip-range=10.96.0.0/24"),
        "--disable-admission-plugins=ServiceAccount",
    ]
    with (
        daemon(etcd, folder / "etcd.log", lambda: is_listening(port)),
        daemon(server, folder / "server.log", lambda: cluster.answers("/readyz")),
    ):
        for namespace in ("ml", "other"):
            cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        cluster.let_ada_list_pods()
        yield cluster


@pytest.fixture
def cluster(api_server, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", api_server.kubeconfig("ada-token"))
    return api_server


def found(hosts, **arguments):
    return [(h.name, h.address, h.role, h.index) for h in discover(load_profiler(hosts, **arguments))]


def test_kubeflow_replicas_and_the_order_of_ports(cluster):
    def add(role, index, ip, ports):
        labels = {
            "training.kubeflow.org/replica-type": role,
            "training.kubeflow.org/replica-index": str(index),
        }
        cluster.add_pod(f"mnist-{role}-{index}", {**labels, "app": "mnist"}, ip, ports)

    add("worker", 10, "127.0.1.1", {"tfjob-port": 2222, "profiler": 7000})
    add("worker", 2, "127.0.1.2", {"tfjob-port": 2222})
    add("master", 0, "::1", {"pytorchjob-port": 23456})
    assert found("k8s://ml/app=mnist") == [
        ("mnist-master-0", "[::1]:6009", "master", 0),
        ("mnist-worker-2", "127.0.1.2:2222", "worker", 2),
        ("mnist-worker-10", "127.0.1.1:7000", "worker", 10),
    ]
    assert [row[1][-4:] for row in found("k8s://ml/app=mnist", port=9999)] == ["9999", "2222", "7000"]


def test_a_job_lists_only_pods_that_can_be_traced(cluster, monkeypatch):
    monkeypatch.setattr(kubernetes, "_PAGE", 2)
    pods = [("Running", "127.0.2.1"), ("Pending", ""), ("Succeeded", "127.0.2.3"), ("Running", "")]
    for index, (phase, ip) in enumerate([*pods, ("Running", "127.0.2.5"), ("Running", "127.0.2.6")]):
        rank = {COMPLETION: str(index)}
        cluster.add_pod(f"gpt-{index}-x7k", {"job-name": "gpt"}, ip, phase=phase, annotations=rank)
    cluster.delete_pod("gpt-4-x7k")
    assert found("k8s://ml/job-name=gpt") == [
        ("gpt-0", "127.0.2.1:6009", "gpt", 0),
        ("gpt-5", "127.0.2.6:6009", "gpt", 5),
    ]


def test_a_jobset_ranks_across_its_jobs_and_selectors_keep_their_commas(cluster):
    for job, pod in [(0, 0), (0, 1), (1, 0), (1, 1)]:
        labels = {
            "jobset.sigs.k8s.io/jobset-name": "llama",
            "jobset.sigs.k8s.io/replicatedjob-name": "slice",
            "jobset.sigs.k8s.io/job-index": str(job),
            "batch.kubernetes.io/job-name": f"llama-slice-{job}",
            COMPLETION: str(pod),
            "zone": "abcd"[2 * job + pod],
        }
        cluster.add_pod(f"llama-slice-{job}-{pod}-q2", labels, f"127.0.3.{2 * job + pod + 1}")
    whole = found("k8s://ml/jobset.sigs.k8s.io/jobset-name=llama")
    assert [(name, role, index) for name, _, role, index in whole] == [
        (f"llama-slice-{rank // 2}-{rank % 2}", "slice", rank) for rank in range(4)
    ]
    mixed = found("k8s://ml/zone in (a, b, d), zone != a,!spot, extra=127.0.0.1:1")
    assert [row[0] for row in mixed] == ["llama-slice-0-1", "llama-slice-1-1", "extra"]


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        ("k8s://other/app=a", ForbiddenError, 'may not list pods in the namespace other.*"ada".*Role'),
        ("k8s://ml/app=absent", NotFoundError, "No pod in the namespace ml matches 'app=absent'"),
        ("k8s://ml/app in a", InputError, "refuses the label selector 'app in a'"),
        ("k8s://ml/app=a&watch=true", InputError, "refuses the label selector"),
    ],
)
def test_each_refusal_has_its_own_message(cluster, source, kind, message):
    with pytest.raises(kind, match=message):
        found(source)


def test_pods_that_do_not_run_yet(cluster):
    cluster.add_pod("queued", {"app": "queued"}, "", phase="Pending")
    with pytest.raises(NotFoundError, match="none is running: 1 Pending"):
        found("k8s://ml/app=queued")


def test_a_stale_token(cluster, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", cluster.kubeconfig("stale-token"))
    with pytest.raises(ForbiddenError, match="does not accept your credentials"):
        found("k8s://ml/app=a")


def test_inside_a_pod_the_service_account_is_used(cluster, monkeypatch, tmp_path):
    from kubernetes.config import incluster_config

    cluster.add_pod("neighbour", {"app": "neighbour"})
    (tmp_path / "token").write_text("ada-token")
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", str(cluster.certificate))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(cluster.port))
    assert found("k8s://ml/app=neighbour") == [("neighbour", "127.0.0.1:6009", None, None)]


def test_a_real_worker_is_captured_through_its_pod(cluster, tf_worker, tmp_path):
    cluster.add_pod("trainer", {"app": "real"}, ports={"profiler": int(tf_worker.address.rpartition(":")[2])})
    listed = json.loads(run_cli("hosts", "--hosts", "k8s://ml/app=real", "--json").stdout)
    assert [(row["name"], row["status"]) for row in listed] == [("trainer", "ok")]
    capture = jp.capture("k8s://ml/app=real", "500ms", tmp_path)
    assert (capture.path / "trainer.xplane.pb").stat().st_size > 0


def test_the_sidebar_follows_pods_as_they_come_and_go(cluster, mock_host, tmp_path):
    entry = "k8s://ml/app=live,tier in (a, b)"

    def start(name, ip="127.0.0.1"):
        cluster.add_pod(name, {"app": "live", "tier": "a"}, ip, {"profiler": mock_host().port})

    def rows():
        return server.api("hosts").json()

    start("first")
    with jupyter_server(tmp_path / "root", "--Profiler.allowed_hosts=127.0.0.1") as server:
        assert server.api("hosts", "POST", {"hosts": entry}).status < 300
        assert [(row["name"], row["status"], row["entry"]) for row in rows()] == [("first", "ok", entry)]
        start("second")
        start("stranger", "127.0.0.2")
        cluster.delete_pod("first")
        second, stranger = rows()
        assert (second["name"], second["status"]) == ("second", "ok")
        assert "not among the allowed hosts" in stranger["message"]
        cluster.delete_pod("second")
        cluster.delete_pod("stranger")
        (row,) = rows()
        assert row["status"] == "error" and "3 Terminating" in row["message"]
        assert server.api(f"hosts/{urllib.parse.quote(entry, safe='')}", "DELETE").status < 300
        assert rows() == []
