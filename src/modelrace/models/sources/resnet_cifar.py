"""builtin:resnet18-cifar, ResNet-18 for 32-pixel images."""

from torch import nn
from torchvision.models.resnet import BasicBlock, ResNet

from modelrace.spec.images import ImageSteps


class CifarResNet18(ResNet):  # type: ignore[misc]
    """The usual stem would shrink an image to 8 pixels before the first block."""

    input_shape = (1, 3, 32, 32)
    image_steps = ImageSteps(
        (32, 32), (32, 32), mean=(0.4914, 0.4822, 0.4465), std=(0.2470, 0.2435, 0.2616)
    )

    def __init__(self, num_classes: int = 10) -> None:
        super().__init__(BasicBlock, [2, 2, 2, 2], num_classes)
        self.conv1 = nn.Conv2d(3, 64, 3, padding=1, bias=False)
        self.maxpool = nn.Identity()
