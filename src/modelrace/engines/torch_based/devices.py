"""torch's accelerators: finding one, setting it up, and asking what it did."""

import torch

from modelrace.spec.settings import Device, Setting, is_device

_LOST_IN_TF32 = 2**-12
_FIRST_WITH_TF32 = (8, 0)


def listed() -> list[str]:
    """Not by torch.accelerator, which the older torch of Intel's GPU builds lacks."""
    found = ["cpu", *["mps:0"] * torch.backends.mps.is_available()]
    for kind in ("cuda", "xpu"):
        if module := getattr(torch, kind, None):
            found += [f"{kind}:{index}" for index in range(module.device_count())]
    return found


def take(setting: Setting) -> None:
    if ":" in setting.device:
        getattr(torch, setting.device_type).set_device(setting.device)
    if setting.device_type == "cuda":
        # Left alone, fp32 convolutions run in TF32, which has 10 bits of mantissa.
        allowed = setting.precision == "tf32"
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = allowed


def has_precision(setting: Setting) -> bool:
    if setting.precision == "tf32":
        return torch.cuda.get_device_capability(setting.device) >= _FIRST_WITH_TF32
    if setting.precision != "bf16" or setting.device_type not in ("cuda", "xpu"):
        return True
    take(setting)
    return bool(getattr(torch, setting.device_type).is_bf16_supported(including_emulation=False))


def identify(setting: Setting) -> Device | None:
    """None also where only another runtime sees it, as beside a torch built for CPUs."""
    seen = any(is_device(setting.device, found) for found in listed())
    if not seen or setting.device_type not in ("cuda", "xpu"):
        return None
    found = getattr(torch, setting.device_type).get_device_properties(setting.device)
    if setting.device_type == "cuda":
        return Device(found.name, nvidia_uuid=f"GPU-{found.uuid}")
    return Device(found.name, getattr(found, "driver_version", None))


def products_are_in(device: str) -> str:
    """tf32 or fp32, by trying one: the driver's and torch's variables can overrule what we set."""
    values = torch.full((512, 512), 1 + _LOST_IN_TF32, device=device)
    return "fp32" if torch.equal(values @ torch.eye(512, device=device), values) else "tf32"


def synchronise(setting: Setting) -> None:
    if setting.device_type != "cpu":
        getattr(torch, setting.device_type).synchronize()


def peak_bytes(setting: Setting) -> int | None:
    if setting.device_type == "cpu":
        return None
    if setting.device_type == "mps":
        return torch.mps.driver_allocated_memory()  # it keeps no peak, and frees nothing unasked
    return int(getattr(torch, setting.device_type).max_memory_allocated())
