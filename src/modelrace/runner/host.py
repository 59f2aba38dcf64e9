"""What this machine has to offer a race."""

import os
import platform

import psutil

from modelrace.digests import key_of
from modelrace.runner import linux

_INSTRUCTIONS = {
    "bf16": {"avx512_bf16", "amx_bf16", "bf16"},
    "fp16": {"avx512_fp16", "amx_fp16", "asimdhp"},
}
_VNNI = {"avx512_vnni", "avx_vnni"}
_STEERING = """ATEN_ BIGDL_ CT2_ DNNL_ GGML_ GLIBC_ IPEX_ KMP_ LD_ LIBXSMM_ LLAMA_ MKL OMP_ ONEDNN_
    OPENBLAS_ OPENVINO_ ORT_ OV_ PYTORCH_ TORCH XNN"""
"""How the variables start that can change which kernels a runtime picks."""


def available_cores() -> int:
    """The cores that can really be used at once: CPU affinity, capped by any cgroup quota."""
    cores = len(linux.allowed_cpus())
    quota = linux.cpu_quota()
    return cores if quota is None else max(1, min(cores, int(quota)))


def available_memory_bytes() -> int:
    free = psutil.virtual_memory().available
    headroom = linux.memory_headroom_bytes()
    return free if headroom is None else min(free, headroom)


def cpu_model() -> str:
    """An Arm kernel gives no name, only the numbers of the core's maker and design."""
    info = linux.cpu_info()
    if "CPU part" in info and "model name" not in info:
        core = f"implementer {info.get('CPU implementer')}, part {info['CPU part']}"
        return f"{platform.machine()} ({core})"
    return info.get("model name") or platform.processor() or platform.machine()


def cpu_precisions() -> set[str]:
    """The 16-bit types that it has instructions for. Emulated, they are many times slower."""
    features = set(cpu_identity()["features"].split())
    return {precision for precision, needed in _INSTRUCTIONS.items() if features & needed}


def int8_saturates() -> bool:
    """x86 without VNNI adds pairs of 8-bit products in 16 bits, which full-range weights exceed."""
    cpu = cpu_identity()
    is_x86 = cpu["architecture"].lower() in ("x86_64", "amd64")
    return is_x86 and _VNNI.isdisjoint(cpu["features"].split())


def cpu_identity() -> dict[str, str]:
    """What compiled code may depend on. Cloud CPUs share a name across instruction sets."""
    info = linux.cpu_info()
    return {
        "model": cpu_model(),
        "architecture": platform.machine(),
        "features": info.get("flags") or info.get("Features", ""),
    }


def arithmetic_identity() -> dict[str, object]:
    """What a runtime's answers may depend on, besides its version and its threads."""
    variables = {k: v for k, v in os.environ.items() if k.startswith(tuple(_STEERING.split()))}
    return {"host": platform.node(), "cpu": cpu_identity(), "variables": key_of(variables)}
