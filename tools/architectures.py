"""Count the work of each published model again, into src/modelrace/edge/architectures.csv."""

import csv
import dataclasses

from modelrace.edge import evidence
from modelrace.edge.sheets import read_sheet
from modelrace.edge.subjects import workload_of
from modelrace.runner.launchers import launchers

TARGETS = {
    "resnet18": "torchvision:resnet18",
    "resnet50": "torchvision:resnet50",
    "resnet50_v2": "timm:resnetv2_50",
    "vgg16": "torchvision:vgg16",
    "inception_v1": "torchvision:googlenet",
    "mobilenet_v1": "timm:mobilenetv1_100",
    "mobilenet_v2": "torchvision:mobilenet_v2",
    "mobilenet_v2_0.35": "timm:mobilenetv2_035",
    "mobilenet_v2_1.4": "timm:mobilenetv2_140",
    "vit-b16": "timm:vit_base_patch16_224",
    "vit-b32-384": "timm:vit_base_patch32_384",
    "clip-vit-b32-image": "timm:vit_base_patch32_clip_224",
    "bert-base": "hf:google-bert/bert-base-uncased",
}


def main() -> None:
    sheet = read_sheet(evidence.PUBLISHED, evidence.Measurement)
    wanted = {(each.model, each.input): each for _, each in sheet if each.model in TARGETS}
    rows = []
    with launchers.held():
        for (model, size), each in sorted(wanted.items()):
            counts = dataclasses.asdict(workload_of(TARGETS[model], each.options()))
            assert not counts.pop("uncounted"), model
            rows.append({"model": model, "input": size, "target": TARGETS[model], **counts})
    with evidence.ARCHITECTURES.open("w", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
