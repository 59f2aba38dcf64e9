"""Is a sound export of a real architecture ever called a mismatch?

Races each on the default engines, and lists every row that is not ok, or has a warning. Those from
timm and torchvision have random weights, except the ResNets. It needs only the public interface,
so it runs on older releases too. Exits with 1 if a row is a mismatch.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import transformers

import modelrace

PRETRAINED = """timm:resnet18.a1_in1k hf:microsoft/resnet-50 hf:facebook/dinov2-small
    hf:sentence-transformers/all-MiniLM-L6-v2 hf:cross-encoder/ms-marco-MiniLM-L6-v2
    hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"""
TIMM = """mobilenetv3_small_050 efficientnet_lite0 convnext_atto vit_tiny_patch16_224 regnetx_002
    mobilevit_xxs lcnet_035 edgenext_xx_small poolformer_s12 pvt_v2_b0 ghostnet_050"""
TORCHVISION = """squeezenet1_1 shufflenet_v2_x0_5 mobilenet_v2 mnasnet0_5 googlenet resnext50_32x4d
    regnet_y_400mf lraspp_mobilenet_v3_large"""
# Two layers of each, with BERT's tokenizer.
TRANSFORMERS = "Bert Roberta Albert Electra MPNet DebertaV2 ModernBert ConvBert"


def write_encoder(name: str, folder: Path) -> Path:
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilbert-base-uncased")
    sizes = {"hidden_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"intermediate_size": 192, "vocab_size": len(tokenizer), "pad_token_id": 0}
    sizes |= {"embedding_size": 96} if name in ("Albert", "Electra", "ConvBert") else {}
    transformers.set_seed(0)
    config = getattr(transformers, f"{name}Config")(**sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder / name)
    tokenizer.save_pretrained(folder / name)
    return folder / name


def entries(folder: Path) -> list[dict[str, Any]]:
    untrained = [f"timm:{name}" for name in TIMM.split()]
    untrained += [f"torchvision:{name}" for name in TORCHVISION.split()]
    return [
        *({"target": target, "name": target} for target in PRETRAINED.split()),
        *({"target": target, "name": target, "random_weights": True} for target in untrained),
        *({"target": f"hf:{write_encoder(n, folder)}", "name": n} for n in TRANSFORMERS.split()),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the models whose names contain one of these")
    parser.add_argument("--store", help="keep the run here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        suite, names = Path(temporary) / "suite.yaml", arguments.names or [""]
        chosen = [e for e in entries(suite.parent) if any(name in e["name"] for name in names)]
        suite.write_text(json.dumps({"models": chosen}))
        store = arguments.store or suite.parent / "store"
        rows = modelrace.run(suite, store=store, threads=1, runs=4, warmup=1)
    exports = rows[rows.engine != "eager"]
    for row in json.loads(rows.to_json(orient="records", date_format="iso")):
        notes = [row.get(column) for column in ("reason", "warning", "repaired_fault")]
        if any(notes):
            print(f"{row['model']}, {row['engine']}: {row['status']}:", *filter(None, notes))
    print(f"{len(chosen)} models:", exports.status.value_counts().to_dict())
    return int((rows.status == "mismatch").any())


if __name__ == "__main__":
    sys.exit(main())
