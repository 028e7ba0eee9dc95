"""PyTorch training loops, which trace themselves with torch.profiler."""

import os
from itertools import islice

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.profiler import profile, schedule

from .harness import WARM_UP_STEPS, Job, case, python_work, read_from_storage


def start(job: Job) -> None:
    torch.set_num_threads(1)
    if len(job.ports) > 1:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        store = (job.folder / "rendezvous").as_uri()
        torch.distributed.init_process_group("gloo", store, world_size=len(job.ports), rank=job.rank)


def traced_steps(job, count=16, markers=False, **options):
    for step in range(WARM_UP_STEPS):
        yield step
    if markers:
        options["schedule"] = schedule(wait=0, warmup=0, active=count + 1)
    with profile(**options) as profiler:
        for step in islice(job.steps(), count):
            if markers and step:
                profiler.step()
            yield step
    profiler.export_chrome_trace(str(job.folder / f"rank-{job.rank}.pt.trace.json"))


def network(width=512, depth=3):
    return nn.Sequential(*(layer for _ in range(depth) for layer in (nn.Linear(width, width), nn.Tanh())))


def trainer(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def train_step(x):
        optimizer.zero_grad()
        prediction = model(x)
        nn.functional.mse_loss(prediction, x).backward()
        optimizer.step()
        return prediction

    return train_step


class StoredExamples(torch.utils.data.Dataset):
    def __init__(self, milliseconds, shape):
        self.milliseconds, self.example = milliseconds, torch.randn(shape)

    def __len__(self):
        return 10_000

    def __getitem__(self, index):
        read_from_storage(self.milliseconds)
        return self.example


@case()
def torch_healthy(job):
    """Healthy: a plain loop without markers."""
    train_step, x = trainer(network()), torch.randn(1024, 512)
    for _ in traced_steps(job):
        train_step(x)


@case()
def torch_healthy_markers(job):
    """Healthy: ProfilerStep markers, a quick DataLoader, and memory that is traced and level."""
    train_step = trainer(network())
    batches = iter(torch.utils.data.DataLoader(StoredExamples(0, (256, 512)), batch_size=4))
    for _ in traced_steps(job, markers=True, profile_memory=True):
        train_step(next(batches))


@case(ranks=2)
def torch_healthy_two_ranks(job):
    """Healthy: two DDP ranks with equal batches and small gradients."""
    train_step, x = trainer(DistributedDataParallel(network(256))), torch.randn(8192, 256)
    for _ in traced_steps(job):
        train_step(x)


@case("input_bound", subject="DataLoader")
def torch_input_dataloader(job):
    """A DataLoader without workers takes 7 ms for each of a batch's eight examples."""
    train_step = trainer(network())
    batches = iter(torch.utils.data.DataLoader(StoredExamples(7, (64, 512)), batch_size=8, num_workers=0))
    for _ in traced_steps(job):
        train_step(next(batches))


@case("straggler", host="rank-1", ranks=2)
def torch_straggler(job):
    """Of two DDP ranks, rank 1 gets a batch four times as large."""
    train_step = trainer(DistributedDataParallel(network(256)))
    x = torch.randn(8192 if job.rank == 1 else 2048, 256)
    for _ in traced_steps(job):
        train_step(x)


@case("communication", ranks=2)
def torch_communication(job):
    """Two ranks all-reduce 64 MB after each small step."""
    train_step, x, shared = trainer(network(256)), torch.randn(512, 256), torch.zeros(16 * 2**20)
    for _ in traced_steps(job):
        train_step(x)
        torch.distributed.all_reduce(shared)


@case("host_gap")
def torch_host_gap(job):
    """50 ms of plain Python follows each step."""
    train_step, x = trainer(network()), torch.randn(512, 512)
    for _ in traced_steps(job):
        train_step(x)
        python_work(50)


@case("small_ops", may_also=["host_gap"])
def torch_small_ops(job):
    """The model is thirty layers of 8 by 8."""
    train_step, x = trainer(network(8, 30)), torch.randn(8, 8)
    for _ in traced_steps(job, count=8):
        train_step(x)


@case("memory_growth")
def torch_memory_growth(job):
    """Each step's 2 MB of predictions are kept in a list."""
    train_step, x, history = trainer(network()), torch.randn(1024, 512), []
    for _ in traced_steps(job, profile_memory=True):
        history.append(train_step(x).detach())
