"""What events mean, in words that hold for every framework.

Categories:
  op          a framework op on the host
  kernel      work on an accelerator; `copy` and `fill` are its memory copies and fills
  launch      a call into the accelerator's driver
  function    a call of a traced or compiled function
  compile     tracing or compiling one
  input       the training loop waiting for a batch
  pipeline    a stage of the input pipeline, on whichever thread
  step        a marked training step
  annotation  a region that the user or the profiler named
  python      a Python call
  runtime     everything else: the framework's plumbing

An op or kernel does one sort of work: compute, communication or copy.
"""

from __future__ import annotations

import re

from .tables import Kind

_COMMUNICATION = re.compile(
    r"^(?:nccl|rccl|mscclKernel|gloo:|c10d::|_c10d_functional::|Horovod|Collective(?!InitializeComm)|KVStore)"
    r"|(?<![a-z])(?:all[-_]?reduce|all[-_]?gather|reduce[-_]?scatter|all[-_]?to[-_]?all|collective[-_]"
    r"(?:permute|broadcast)|psum|ppermute|pmax|pmin)",
    re.I,
)
_COPY = re.compile(
    r"^(?:memcpy|CopyHostToDevice|CopyDeviceTo|Copy[CG]PU2[CG]PU|__amd_rocclr_copy)",
    re.I,
)
_FILL = re.compile(r"^(?:memset|__amd_rocclr_fill)", re.I)
_TF_OP = re.compile(r"([\w.][\w./>\-]*):([A-Z_]\w*)", re.A)
_TF_EAGER = "EagerLocalExecute: "
_TF_PLUMBING = {"_Arg", "_Retval", "_DeviceArg", "_DeviceRetval", "_EagerConst", "NoOp"}
_XLA_RUNTIME = [
    (category, re.compile(pattern))
    for category, pattern in (
        ("python", r"\$"),
        ("input", r"IteratorGetNext(?:AsOptional)?Op::DoCompute$"),
        ("pipeline", r"Iterator::"),
        ("function", r"PjitFunction\("),
        (
            "compile",
            r"backend_compile|lower_sharding_computation|lower_parallel_callable|trace_to_jaxpr"
            r"|tf\.function-graph_building|XlaCompilationCache::Compile|DeviceCompiler::Compile"
            r"|\w+(?:Client|Compiler)::(?:Compile|RunBackend|RunHloPasses)$",
        ),
    )
]


def work_of(name: str) -> str:
    # Template arguments mention all sorts of things, so only the name before them counts.
    bare = name.removeprefix("void ").partition("<")[0]
    return "communication" if _COMMUNICATION.search(bare) else "copy" if _COPY.match(bare) else "compute"


def op_kind(name: str, op: str, op_type: str) -> Kind:
    return Kind(name, "op", op, op_type, work_of(op_type))


def device_kind(name: str) -> Kind:
    """For an event on a GPU stream."""
    if _FILL.match(name):
        return Kind(name, "fill", name, "fill", "copy")
    work = work_of(name)
    category = "copy" if work == "copy" else "kernel"
    return Kind(name, category, name, category, work)


def tensorflow_host_kind(name: str) -> Kind:
    """For a host event of TensorFlow or JAX, judged by its name alone."""
    for category, pattern in _XLA_RUNTIME:
        if pattern.match(name):
            return Kind(name, category)
    if name.startswith(_TF_EAGER):
        op = op_type = name.removeprefix(_TF_EAGER)
    elif match := _TF_OP.fullmatch(name):
        op, op_type = match.groups()
    else:
        return Kind(name, "runtime")
    # A call of a whole function, such as __inference_train_step_42, holds the real ops.
    if op_type in _TF_PLUMBING or op_type.startswith("__"):
        return Kind(name, "runtime")
    return op_kind(name, op, op_type)


def is_eager_op(kind: Kind) -> bool:
    return kind.op is not None and kind.name.startswith(_TF_EAGER)
