"""PEFT adapters, such as LoRA, which are merged into the weights of their base model."""

import contextlib
import dataclasses
import importlib.util
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modelrace.errors import BadInput
from modelrace.spec.cases import Case
from modelrace.spec.targets import Target

_ARCHITECTURES = {"SEQ_CLS": "ForSequenceClassification", "CAUSAL_LM": "ForCausalLM"}
_HEADS = ("classifier.weight", "score.weight", "classifier.out_proj.weight")


@dataclass(frozen=True)
class PeftAdapter:
    case: Case
    base: Case
    settings: dict[str, Any]

    @classmethod
    def of(cls, case: Case) -> "PeftAdapter | None":
        from transformers.utils import find_adapter_config_file

        name = case.target.name
        if not (file := find_adapter_config_file(name, revision=case.revision)):
            return None
        if not importlib.util.find_spec("peft"):
            raise BadInput("it has a PEFT adapter. Install modelrace[peft] to apply that.")
        settings = json.loads(Path(file).read_bytes())
        if Path(name, "config.json").is_file():
            return cls(case, case, settings)
        if not (base := settings.get("base_model_name_or_path")):
            raise BadInput("its adapter names no base model. Put that model's files beside it.")
        target, revision = Target("hf", base), settings.get("revision")
        return cls(case, dataclasses.replace(case, target=target, revision=revision), settings)

    def adjust_config(self, config: Any) -> None:
        """An adapter may bring a head that its base model lacks."""
        import peft

        if architecture := _ARCHITECTURES.get(self.settings.get("task_type") or ""):
            config.architectures = [architecture]
        tensors = peft.load_peft_weights(self.case.target.name, "cpu", revision=self.case.revision)
        for name, tensor in tensors.items():
            if name.endswith(_HEADS) and len(tensor) != config.num_labels:
                config.num_labels = len(tensor)

    @contextlib.contextmanager
    def base_alone(self) -> Iterator[str]:
        """Where the base model is alone. transformers would add an adapter beside it, unmerged."""
        if self.base != self.case:
            yield self.base.target.name
            return
        with tempfile.TemporaryDirectory() as folder:
            for file in Path(self.case.target.name).iterdir():
                if not file.name.startswith("adapter_"):
                    Path(folder, file.name).symlink_to(file)
            yield folder

    def replaces(self, weight: str) -> bool:
        return not set(weight.split(".")).isdisjoint(self.settings.get("modules_to_save") or ())

    def merged_into(self, model: Any) -> Any:
        import peft

        if peft.get_peft_config(self.settings).is_prompt_learning:
            raise BadInput(f"A {self.settings['peft_type']} adapter can't be merged into weights.")
        name, revision = self.case.target.name, self.case.revision
        adapted = peft.PeftModel.from_pretrained(model, name, revision=revision)
        return adapted.merge_and_unload(safe_merge=True)
