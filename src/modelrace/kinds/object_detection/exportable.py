"""Making torchvision's two-stage detectors traceable, even for an image with no proposals."""

from typing import Any

import torch


class _BoxDecoder:
    """torchvision's own skips its reshapes when there are no boxes, and a trace would not."""

    def __init__(self, coder: Any) -> None:
        self._coder = coder

    def decode(self, offsets: torch.Tensor, boxes: list[torch.Tensor]) -> torch.Tensor:
        decoded: torch.Tensor = self._coder.decode_single(offsets, torch.cat(boxes))
        return decoded.reshape(-1, offsets.shape[1] // 4, 4)


def without_branches(model: Any) -> Any:
    for part in model.modules():
        if type(part).__name__ in ("RoIHeads", "RegionProposalNetwork"):
            part.box_coder = _BoxDecoder(part.box_coder)
    return model
