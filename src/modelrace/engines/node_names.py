"""Which torch module a node of an exported graph came from, as far as its name tells."""

import re
from collections.abc import Mapping


def module_in_name(name: str) -> str | None:
    """From OpenVINO's `__module.body.0/aten::add/Add`, or traced ONNX's `/body/body.0/Add`."""
    if match := re.match(r"__module\.([^/]+)/", name):
        return match[1]
    path: list[str] = []
    for scope in name.split("/")[1:-1]:
        repeats_parent = path and scope.startswith(f"{path[-1]}.")
        path[len(path) - bool(repeats_parent) :] = [scope]
    return ".".join(path) if name.startswith("/") else None


def module_of_onnx_node(name: str, metadata: Mapping[str, str]) -> str | None:
    """torch.export lists the modules around a node, and last the node itself."""
    if scopes := metadata.get("pkg.torch.onnx.name_scopes"):
        return next(iter(re.findall("'([^']*)'", scopes)[-2:-1]), None)
    return module_in_name(name)
