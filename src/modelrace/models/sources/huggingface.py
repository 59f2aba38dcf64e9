"""hf: targets: a model on the Hugging Face Hub, or in a folder."""

import contextlib
import dataclasses
import functools
import importlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar, Protocol

from modelrace.errors import BadInput, ChildFailed, one_line, unknown_name
from modelrace.models.sources.adapters import PeftAdapter
from modelrace.models.sources.built import UNTRAINED_HEAD, Built, downloading
from modelrace.spec.cases import Case
from modelrace.usercode.importing import UserCode

_CONFIG_FILE = "config.json"
# wav2vec2 masks frames with it, and its fine-tuned checkpoints leave it out.
_FOR_TRAINING = "masked_spec_embed"
_AUDIO = ("input_features", "input_values")
_PROCESSED = ("input_ids", "pixel_values", *_AUDIO)


class HubTask(Protocol):
    """The part of a task kind that loading a Hugging Face model needs."""

    task: ClassVar[str]

    def auto_class(self, config: Any) -> str: ...

    def check_config(self, case: Case, config: Any) -> None: ...

    def adjust_hub_model(self, model: Any, processor: Callable[[], Any]) -> None: ...


FindHubTask = Callable[[Case, Any], HubTask]
"""Gives the task of a case whose model has this config."""


def locate(
    case: Case, code: UserCode, find_task: FindHubTask, snapshot: Path | None
) -> Callable[[bool], Built]:
    import transformers

    trusted = {"trust_remote_code": case.trust.trust_remote_code}
    if case.trust.trust_remote_code:
        code.watch()
    with _reading(str(case.target)):
        adapter = None if snapshot else PeftAdapter.of(case)
        if adapter:
            case = _at_commit(case, "adapter_config.json")
            adapter = PeftAdapter.of(case)
        base = adapter.base if adapter else case
        base = base if snapshot else _at_commit(base, _CONFIG_FILE)
        case = case if adapter else base
    config = _saved_config(snapshot, case) if snapshot else _config(base)
    if adapter:
        with _reading(f"the adapter of {case.target}"):
            adapter.adjust_config(config)
    task = find_task(case, config)
    auto = getattr(transformers, task.auto_class(config))

    def make(fetch: bool) -> Built:
        if not snapshot:
            task.check_config(case, config)
        weights = "random"
        processor = functools.cache(lambda: _processor(_with_processor(case, base), model))
        if fetch:
            source = adapter.base_alone() if adapter else contextlib.nullcontext(case.target.name)
            with downloading(base), source as name:
                model, loading = auto.from_pretrained(
                    name,
                    config=config,
                    revision=base.revision or "main",
                    ignore_mismatched_sizes=True,
                    output_loading_info=True,
                    **trusted,
                )
            weights = _label(case, model, loading, adapter)
            model = adapter.merged_into(model) if adapter else model
        else:
            with _without_initialising() if snapshot else contextlib.nullcontext():
                model = auto.from_config(config, **trusted, **_code_revision(base, config, auto))
            model.tie_weights()  # which is skipped with the initialising
        if not snapshot:
            task.adjust_hub_model(model, processor)
        return Built(
            model,
            weights,
            revision=case.revision,
            task=task.task,
            processor=processor if model.main_input_name in _PROCESSED else None,
            class_names=lambda: class_names(model),
            find_file=functools.partial(_find_file, [case, base]),
            has_adapter=adapter is not None,
        )

    return make


def save_config(model: Any, folder: Path) -> None:
    """All that later children need besides the weights, so that they never ask the Hub."""
    model.config.to_json_file(folder / _CONFIG_FILE, use_diff=False)


def is_decoder(model: Any) -> bool:
    """Whether each token sees only those before it, so that padding belongs on the left."""
    both = getattr(getattr(model, "config", None), "is_encoder_decoder", False)
    return not both and has_causal_attention(model)


def has_causal_attention(model: Any) -> bool:
    return any(getattr(part, "is_causal", False) is True for part in model.modules())


def with_linear_layers(model: Any) -> Any:
    """GPT-2's layers are transposed and called Conv1D, so a quantiser would leave them in fp32."""
    import torch

    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if type(layer).__name__ == "Conv1D" and hasattr(layer, "nf"):
                linear = torch.nn.Linear(len(layer.weight), layer.nf, device="meta")
                linear.weight = torch.nn.Parameter(layer.weight.detach().T.contiguous())
                linear.bias = layer.bias
                setattr(parent, name, linear.eval())
    return model


def class_names(model: Any) -> list[list[str]]:
    names = getattr(getattr(model, "config", None), "id2label", None)
    if not isinstance(names, dict) or all(n == f"LABEL_{i}" for i, n in names.items()):
        return []
    return [[str(names[i]), *str(names[i]).split(", ")] for i in sorted(names)]


def load_tokenizer(name: str, case: Case, revision: str | None = None) -> Any:
    import transformers

    with _reading(f"the tokenizer of {name}"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, revision=revision, trust_remote_code=case.trust.trust_remote_code
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder without one gives
        raise BadInput(f"{name} has no tokenizer. Name one with --set preprocess.tokenizer=ID.")
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def _without_initialising() -> Any:
    """Drawing random weights that are about to be replaced would take most of the load time."""
    import transformers

    home = "modeling_utils" if transformers.__version__.startswith("4.") else "initialization"
    return importlib.import_module(f"transformers.{home}").no_init_weights()


def _with_processor(case: Case, base: Case) -> Case:
    """An adapter's folder may have a tokenizer or image processor of its own."""
    files = ("tokenizer_config.json", "preprocessor_config.json")
    return case if any(Path(case.target.name, file).is_file() for file in files) else base


def _processor(case: Case, model: Any) -> Any:
    import transformers

    name, revision = case.target.name, case.revision
    if "tokenizer" in case.preprocess and model.main_input_name == "input_ids":
        return load_tokenizer(case.preprocess["tokenizer"], case)
    if model.main_input_name == "input_ids":
        return load_tokenizer(name, case, revision)
    is_audio = model.main_input_name in _AUDIO
    auto = transformers.AutoProcessor if is_audio else transformers.AutoImageProcessor
    with _reading(f"the {'audio' if is_audio else 'image'} processor of {name}"):
        return auto.from_pretrained(
            name, revision=revision, trust_remote_code=case.trust.trust_remote_code
        )


def _find_file(cases: list[Case], name: str) -> Path | None:
    """In the first of these repositories or folders that has it."""
    from huggingface_hub import hf_hub_download

    for case in cases:
        source, revision = case.target.name, case.revision
        if Path(source, name).is_file():
            return Path(source, name)
        if not Path(source).is_dir() and name in _files_on_hub(source, revision):
            with _reading(f"{name} of {source}"):
                return Path(hf_hub_download(source, name, revision=revision))
    return None


@functools.cache
def _files_on_hub(repository: str, revision: str | None) -> list[str]:
    """A failed download doesn't show that a file is absent. Offline, the cache's files count."""
    from huggingface_hub import hf_hub_download, is_offline_mode, list_repo_files

    if not is_offline_mode():
        try:
            return list(list_repo_files(repository, revision=revision))
        except Exception as error:
            raise ChildFailed(
                f"can't list the files of {repository} ({one_line(error)}). To go by those in the "
                "cache, set HF_HUB_OFFLINE=1"
            ) from error
    with contextlib.suppress(OSError):  # an adapter has no such file
        cached = hf_hub_download(repository, _CONFIG_FILE, revision=revision, local_files_only=True)
        folder = Path(cached).parent
        return [str(file.relative_to(folder)) for file in folder.rglob("*")]
    return []


def _at_commit(case: Case, file: str) -> Case:
    """A branch is resolved once, since it may move while the model's files are read."""
    from transformers.utils import cached_file

    if Path(case.target.name).is_dir():
        return case
    path = cached_file(case.target.name, file, revision=case.revision)
    return dataclasses.replace(case, revision=Path(path).parent.name) if path else case


def _code_revision(case: Case, config: Any, auto: Any) -> dict[str, Any]:
    """Without weights to fetch, transformers would take a model's own code from main."""
    reference = getattr(config, "auto_map", {}).get(auto.__name__)
    is_own = case.trust.trust_remote_code and reference and "--" not in reference
    return {"code_revision": case.revision} if is_own else {}


def _config(case: Case) -> Any:
    import transformers

    with _reading(str(case.target)):
        config = transformers.AutoConfig.from_pretrained(
            case.target.name,
            revision=case.revision or "main",
            trust_remote_code=case.trust.trust_remote_code,
        )
    for name, value in case.args.items():
        if not hasattr(config, name):
            raise unknown_name("setting of the config:", name, [*config.to_dict(), "num_labels"])
        if getattr(config, name) != value:
            setattr(config, name, value)
    if hasattr(config, "use_cache"):
        config.use_cache = False  # one pass has no use for it, and it is no tensor
    return config


def _saved_config(snapshot: Path, case: Case) -> Any:
    import transformers

    settings = json.loads((snapshot / _CONFIG_FILE).read_text())
    if case.trust.trust_remote_code and settings.get("auto_map"):
        kind = type(_config(case))  # its code is where it was
    else:
        if settings["model_type"] not in transformers.CONFIG_MAPPING:
            version = transformers.__version__
            raise BadInput(f"transformers {version} has no model of type {settings['model_type']}")
        kind = transformers.CONFIG_MAPPING[settings["model_type"]]
    if transformers.__version__.startswith("4.") and (rope := settings.get("rope_parameters")):
        # Under its new name it would be ignored, in favour of the default.
        settings["rope_theta"] = rope.get("rope_theta")
    config = kind.from_dict(settings)
    config.name_or_path = case.target.name
    return config


def _label(case: Case, model: Any, loading: dict[str, Any], adapter: PeftAdapter | None) -> str:
    """transformers fills in whatever a checkpoint lacks, which is right only for a new head."""
    fresh = {*loading["missing_keys"], *(entry[0] for entry in loading["mismatched_keys"])}
    fresh = {key for key in fresh if not (adapter and adapter.replaces(key))}
    fresh = {key for key in fresh if not key.endswith(_FOR_TRAINING)}
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    if body := sorted(key for key in fresh if key.startswith(prefix) and "pooler." not in key):
        raise BadInput(
            f"The weights of {case.target.label} don't fit it: {len(body)} are missing or of "
            f"another shape, such as {body[0]}."
        )
    return UNTRAINED_HEAD if fresh else "adapter" if adapter else "pretrained"


@contextlib.contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        text = str(error)
        if "trust_remote_code" in text:
            raise BadInput(
                f"{what} runs code of its own. If you trust it, add --trust-remote-code."
            ) from error
        if "couldn't connect" in text:
            raise ChildFailed(f"can't get {what} ({one_line(error)})") from error
        raise BadInput(f"Can't load {what}: {one_line(error)}") from error
