"""Expanding the requested engines, devices and precisions into a race's contestants."""

import dataclasses
import re
from collections.abc import Sequence

from modelrace.engines import registry
from modelrace.errors import BadInput, unknown_name
from modelrace.spec.settings import CONTROL, LOW_BIT, Setting


def check_choice(choice: str) -> None:
    """A choice is an engine, or one variant of it, as in ipex+optimize."""
    engine, plus, variant = choice.partition("+")
    if engine not in registry.names():
        raise unknown_name("engine", engine, registry.names())
    declared = registry.get(engine) if plus else None
    variants = (*declared.variants, *declared.named_variants) if declared else ()
    if plus and not (variant and variant in variants):
        raise unknown_name("engine", choice, [engine, *(f"{engine}+{v}" for v in variants if v)])


def parse_device(text: str) -> str:
    """torch writes cuda:1 and OpenVINO writes GPU.1. Both become KIND:N."""
    kinds = {kind for name in registry.names() for kind in registry.get(name).precisions}
    match = re.fullmatch(r"(\w+)(?:[:.]([0-9]{1,3}))?", text.lower())
    if not match or match[1] not in kinds or (match[2] and match[1] in ("cpu", "mps")):
        raise unknown_name("device", text, kinds)
    return f"{match[1]}:{int(match[2])}" if match[2] else match[1]


def line_up(
    choices: Sequence[str], devices: Sequence[str] | None, precisions: Sequence[str] | None
) -> list[Setting]:
    """Those that could be the control come first, with eager on the CPU as the last resort.

    A combination that its engine doesn't offer is left out, unless it is the only one to answer
    for that engine, device or precision.
    """
    controls = [Setting(CONTROL, device) for device in (*(devices or ()), "cpu")]
    asked = [s for choice in (CONTROL, *choices) for s in _settings(choice, devices, precisions)]
    offered = [setting for setting in (*controls, *asked) if not refusal(setting)]
    answered = {part for setting in offered for part in _parts(setting)}
    unanswered = [setting for setting in asked if not answered.issuperset(_parts(setting))]
    if any(setting.engine != CONTROL for setting in unanswered):
        unanswered = [setting for setting in unanswered if setting.engine != CONTROL]
    beside = filter(None, map(own_control, offered))
    return list(dict.fromkeys([*offered, *beside, *unanswered]))


def with_concurrent(settings: Sequence[Setting]) -> list[Setting]:
    """Those that can take several requests at once also race that way."""
    able = (s for s in settings if registry.get(s).concurrent and not refusal(s))
    return [*settings, *(dataclasses.replace(setting, concurrent=True) for setting in able)]


def with_releases(settings: Sequence[Setting], pins: Sequence[str]) -> list[Setting]:
    """Each that runs on a pinned package also races on that release of it."""
    added = []
    for pin in pins:
        able = [s for s in settings if not (refusal(s) or s.beside or registry.get(s).environment)]
        if not (own := [s for s in able if pin.startswith(f"{registry.get(s).package}==")]):
            packages = ", ".join(dict.fromkeys(registry.get(s).package for s in able))
            raise BadInput(f"--with {pin} is no runtime of this race, which has {packages}.")
        added += [dataclasses.replace(setting, release=pin) for setting in own]
    return [*settings, *added]


def own_control(setting: Setting) -> Setting | None:
    """Eager in the same side environment, so that an older torch isn't held against an engine."""
    if (side := registry.get(setting).environment) is None or side.borrows:
        return None
    return Setting(CONTROL, setting.device, beside=setting.engine)


def refusal(setting: Setting) -> tuple[str, str] | None:
    """The status and reason, if the engine doesn't offer this on any host."""
    offers = registry.get(setting).precisions
    if setting.device_type not in offers:
        return (
            "skipped",
            f"{setting.engine} has no {setting.device_type} device, only {', '.join(offers)}",
        )
    kinds = registry.get(setting).named_variants.get(setting.variant, offers)
    if setting.device_type not in kinds:
        return "skipped", f"{setting.engine}+{setting.variant} runs only on {', '.join(kinds)}"
    if setting.precision not in offers[setting.device_type]:
        listed = ", ".join(offers[setting.device_type])
        return "unsupported", (
            f"{setting.engine} has no {setting.precision} on {setting.device_type}, only {listed}"
        )
    return None


def _settings(
    choice: str, devices: Sequence[str] | None, precisions: Sequence[str] | None
) -> list[Setting]:
    name, _, chosen = choice.partition("+")
    engine, settings = registry.get(name), []
    for device in devices or list(engine.precisions)[:1]:
        offers = engine.precisions.get(Setting(name, device).device_type, ("fp32",))
        floats = [each for each in offers if each not in LOW_BIT]
        for precision in precisions or (("fp32",) if "fp32" in offers else floats or offers):
            variants = (chosen,) if chosen else engine.variants
            settings += [Setting(name, device, precision, variant) for variant in variants]
    return settings


def _parts(setting: Setting) -> tuple[str, ...]:
    named = setting.variant in registry.get(setting).named_variants
    return f"{setting.engine}+{setting.variant * named}", setting.device, setting.precision
