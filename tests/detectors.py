"""Tiny detectors, and pictures of drawn shapes to train and score them on."""

import json

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import nn

NAMES = ["red", "green"]
IDS = [3, 7]
SIZES = [(96, 64), (64, 96), (80, 80), (128, 96)]


def draw(generator, size):
    """An image, and each of its squares as (class, x0, y0, x1, y1). They are in two halves."""
    image = Image.fromarray(generator.integers(60, 130, (size[1], size[0], 3), np.uint8))
    boxes, half = [], size[0] // 2
    for start in (0, half):
        side, number = int(half * generator.uniform(0.55, 0.8)), int(generator.integers(2))
        x, y = start + int(generator.integers(half - side)), int(generator.integers(size[1] - side))
        ImageDraw.Draw(image).rectangle([x, y, x + side - 1, y + side - 1], NAMES[number])
        boxes.append((number, x, y, x + side, y + side))
    return image, boxes


def write_shapes(folder, count=8):
    """As COCO JSON and as a YOLO folder. The first photo is stored on its side."""
    generator = np.random.default_rng(1)
    images, annotations = [], []
    for name in ("images/val", "labels/val"):
        (folder / "yolo" / name).mkdir(parents=True)
    for index in range(count):
        image, boxes = draw(generator, size := SIZES[index % len(SIZES)])
        exif = Image.Exif()
        if not index:
            exif[0x0112], image = 6, image.transpose(Image.Transpose.ROTATE_90)
        image.save(folder / f"yolo/images/val/{index}.png", exif=exif)
        images.append(
            {"id": 10 + index, "file_name": f"yolo/images/val/{index}.png"}
            | {"width": size[0], "height": size[1]}
        )
        lines = []
        for number, x0, y0, x1, y1 in boxes:
            box = [x0, y0, x1 - x0, y1 - y0]
            annotations.append(
                {"id": len(annotations) + 1, "image_id": 10 + index, "category_id": IDS[number]}
                | {"bbox": box, "area": box[2] * box[3], "iscrowd": 0}
            )
            shares = np.array([(x0 + x1) / 2, (y0 + y1) / 2, *box[2:]]) / np.tile(size, 2)
            lines.append(" ".join(map(str, [number, *shares.tolist()])))
        (folder / f"yolo/labels/val/{index}.txt").write_text("\n".join(lines) + "\n")
    categories = [{"id": each, "name": name} for each, name in zip(IDS, NAMES, strict=True)]
    content = {"images": images[::-1], "annotations": annotations, "categories": categories}
    (folder / "coco.json").write_text(json.dumps(content))
    (folder / "yolo/data.yaml").write_text(f"val: images/val\nnames: {NAMES}\n")
    return folder


def coco_map(folder, results):
    """Of what a shipped folder gives for each image in turn, straight from pycocotools."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    found = [
        {"image_id": 10 + index, "category_id": IDS[NAMES.index(each["label"])]}
        | {"score": each["score"], "bbox": [x0, y0, x1 - x0, y1 - y0]}
        for index, result in enumerate(results)
        for each in result["boxes"]
        for x0, y0, x1, y1 in [each["box"]]
    ]
    truths = COCO(folder / "coco.json")
    evaluation = COCOeval(truths, truths.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[0]


def backbone():
    layers = []
    for given, made, stride in ((3, 16, 2), (16, 24, 2), (24, 32, 2), (32, 32, 1), (32, 32, 1)):
        layers += [nn.Conv2d(given, made, 3, stride, 1), nn.BatchNorm2d(made), nn.ReLU()]
    module = nn.Sequential(*layers)
    module.out_channels = 32
    return module


class Head(nn.Module):
    """Gives [batch, 4 + classes, cells]: centres and sizes in pixels, and probabilities."""

    def __init__(self):
        super().__init__()
        self.body, self.head = backbone(), nn.Conv2d(32, 6, 1)

    def forward(self, images):
        raw = self.head(self.body(images))
        x = torch.arange(raw.shape[3]) + 0.5 + raw[:, 0]
        y = torch.arange(raw.shape[2])[:, None] + 0.5 + raw[:, 1]
        boxes = torch.cat([torch.stack([x, y], 1), raw[:, 2:4] + 3], 1) * 8
        return torch.cat([boxes, raw[:, 4:].sigmoid()], 1).flatten(2)


def trained(model, loss_of, steps):
    torch.manual_seed(0)
    generator, optimizer = np.random.default_rng(0), torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    for _ in range(steps):
        images, boxes = zip(*(draw(generator, (64, 64)) for _ in range(8)), strict=True)
        pixels = torch.tensor(np.stack(images)).permute(0, 3, 1, 2) / 255
        optimizer.zero_grad()
        loss_of(model.train(), pixels, torch.tensor(boxes).float()).backward()
        optimizer.step()
        schedule.step()
    return model.eval()


def head_loss(model, pixels, boxes):
    made, centres = model(pixels).transpose(1, 2), (boxes[..., 1:3] + boxes[..., 3:]) / 2
    rows, cells = torch.arange(len(made))[:, None], ((centres // 8) @ torch.tensor([1.0, 8])).long()
    wanted = torch.zeros_like(made[..., 4:])
    wanted[rows, cells, boxes[..., 0].long()] = 1
    placed = torch.cat([centres, boxes[..., 3:] - boxes[..., 1:3]], -1)
    missed = (made[rows, cells, :4] - placed).abs().mean() / 8
    return missed + 20 * nn.functional.binary_cross_entropy(made[..., 4:], wanted)


def list_loss(model, pixels, boxes):
    targets = [{"boxes": each[:, 1:], "labels": each[:, 0].long() + 1} for each in boxes]
    return sum(model(list(pixels), targets).values())


def ssd():
    from torchvision.models.detection.anchor_utils import DefaultBoxGenerator
    from torchvision.models.detection.ssd import SSD

    anchors = DefaultBoxGenerator([[2]], scales=[0.3, 0.45])
    (body := backbone()).out_channels = [32]
    return SSD(body, anchors, (64, 64), 3, score_thresh=0.05)


def faster_rcnn():
    from torchvision.models.detection import FasterRCNN, faster_rcnn
    from torchvision.models.detection.anchor_utils import AnchorGenerator
    from torchvision.ops import MultiScaleRoIAlign

    return FasterRCNN(
        backbone(),
        rpn_anchor_generator=AnchorGenerator(((22,),), ((1.0,),)),
        box_roi_pool=MultiScaleRoIAlign(["0"], 3, 2),
        box_head=faster_rcnn.TwoMLPHead(32 * 9, 32),
        box_predictor=faster_rcnn.FastRCNNPredictor(32, 3),
        min_size=64,
        max_size=128,
    )


def write_hub_detector(folder, family):
    """With random weights that are large enough for its queries to differ."""
    import transformers as hf

    torch.manual_seed(0)
    labels = {"id2label": dict(enumerate(NAMES)), "label2id": {n: i for i, n in enumerate(NAMES)}}
    small = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 12}
    small |= {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32, **labels}
    stages = {"embedding_size": 8, "hidden_sizes": [8, 8, 16, 16], "depths": [1] * 4}
    sides = {"shortest_edge": 64, "longest_edge": 112}
    if family == "Detr":
        body = hf.ResNetConfig(**stages, layer_type="basic", out_features=["stage3"])
        config = hf.DetrConfig(backbone_config=body, init_std=0.3, **small)
    elif family == "Yolos":
        widths = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
        config = hf.YolosConfig(
            **widths, **labels, num_hidden_layers=1, image_size=[64, 96], initializer_range=0.3
        )
        config.num_detection_tokens = 12
    else:
        body = hf.RTDetrResNetConfig(**stages, layer_type="basic", out_indices=[2, 3, 4])
        widths = {"encoder_in_channels": [8, 16, 16], "decoder_in_channels": [32] * 3}
        config = hf.RTDetrConfig(
            backbone_config=body, encoder_hidden_dim=32, initializer_range=0.2, **widths, **small
        )
        sides = {"height": 64, "width": 64}
    getattr(hf, f"{family}ForObjectDetection")(config).save_pretrained(folder)
    getattr(hf, f"{family}ImageProcessor")(size=sides).save_pretrained(folder)
    return folder
