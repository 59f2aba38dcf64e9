"""Jobs that ask a runtime about this host's hardware."""

from modelrace.engines import registry
from modelrace.errors import Absent
from modelrace.spec.settings import Device, Setting, is_device


def list_devices(engine: str) -> list[str]:
    return registry.get(engine).devices()


def require_hardware(setting: Setting) -> Device | None:
    engine = registry.get(setting)
    if not any(is_device(setting.device, found) for found in engine.devices()):
        raise Absent(f"{engine.package} sees no {setting.device} device on this host")
    if not engine.has_precision():
        raise Absent(f"this host's {setting.device} device has no {setting.precision}")
    return engine.identify_device()


def measure_peak_tops(precision: str, threads: int) -> float:
    from modelrace.models.costs.peak_tops import peak_tops

    return peak_tops(precision, threads)
