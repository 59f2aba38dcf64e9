"""Flags that several commands share. Values stay text, for the suite model to validate."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from modelrace.spec import trust
from modelrace.spec.targets import FORMS

if TYPE_CHECKING:
    from modelrace.suite.spec import Suite

MODEL_GROUP = Group("Model", sort_key=0)
Target = Annotated[str, Parameter(help=f"{FORMS} or a suite in YAML.")]
InputShape = Annotated[
    list[str] | None,
    Parameter(
        help="An input's shape, as in 1,10,5 or ids=1,128:int64:0..999. Repeat it for each input."
    ),
]
Classes = Annotated[
    str | None,
    Parameter(help="Class names in the model's order: a comma list, a .txt or .json, or sorted."),
]
Store = Annotated[
    str | None,
    Parameter(help="A folder or s3://BUCKET/PREFIX. Else MODELRACE_STORE, else ./modelrace-store."),
]
Json = Annotated[bool, Parameter(help="Print a JSON array of rows, and nothing else.")]


@Parameter(name="*", group=MODEL_GROUP)
@dataclass(frozen=True, kw_only=True)
class Model:
    """How to build the model.

    Parameters
    ----------
    arg
        NAME=VALUE: an argument for the model's constructor. Repeat it for each.
    weights
        A checkpoint to load: .pt, .ckpt, .safetensors and the like.
    weights_key
        Which part of the checkpoint to load, such as ema.
    random_weights
        Build a timm, torchvision or hf model without its pretrained weights.
    task
        object-detection, or for hf: targets also text-classification, image-classification,
        sentence-embedding, text-ranking, token-classification, question-answering,
        automatic-speech-recognition, text2text-generation, feature-extraction or text-generation.
    sequence_length
        The tokens that text is cut to: 128 for a classifier, which also pads to it, and else the
        model's own limit. For a language model, the window for perplexity (512). In a race,
        a comma list is a sweep.
    text_prefix
        Put before each text, as in "query: ", in place of the model's own prompts.
    prompt
        The text that a generator goes on.
    chat
        Apply the model's chat template to the prompt.
    prompt_length
        Instead, this many tokens of a built-in text (32). A comma list is a sweep.
    new_tokens
        Exactly how many tokens to generate (64); for speech and text2text, the most (256). A comma
        list is a sweep.
    language
        The language that is spoken, as in en. By default it is detected.
    box_format
        How your own detector gives its boxes: xyxy, xywh (a corner first) or cxcywh (the centre).
    state
        OUTPUT=INPUT: an output, by key or position, that is the next call's input. Repeatable.
    allow_pickle
        Let the checkpoint run code as it loads. Only for files that you trust.
    trust_remote_code
        Let a Hugging Face model run its own code. Only for models that you trust.
    overrides
        KEY=VALUE: override a key of the suite. Repeat it for each key.
    """

    arg: list[str] | None = None
    weights: str | None = None
    weights_key: str | None = None
    random_weights: bool = False
    task: str | None = None
    input_shape: InputShape = None
    sequence_length: str | None = None
    text_prefix: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    prompt: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    chat: bool = False
    prompt_length: str | None = None
    new_tokens: str | None = None
    language: str | None = None
    box_format: str | None = None
    state: list[str] | None = None
    allow_pickle: bool = False
    trust_remote_code: bool = False
    overrides: Annotated[list[str] | None, Parameter(name="--set")] = None

    def suite(self, target: str, options: dict[str, Any]) -> "Suite":
        from modelrace.suite.load import key_and_value, load_suite

        keys = ("weights", "weights_key", "task", "input_shape", "sequence_length", "text_prefix")
        others = ("prompt", "prompt_length", "new_tokens", "language", "box_format", "state")
        own = {key: getattr(self, key) for key in (*keys, *others)}
        own["random_weights"] = self.random_weights or None
        own["chat"] = self.chat or None
        # As overrides, since one may be set to null.
        for text in self.arg or ():
            key_and_value(text, "--arg", "num_classes=10")
        overrides = [*(f"args.{text.strip()}" for text in self.arg or ()), *(self.overrides or ())]
        return load_suite(target, own | options, overrides)

    @property
    def is_default(self) -> bool:
        return self == Model(
            allow_pickle=self.allow_pickle, trust_remote_code=self.trust_remote_code
        )

    def trusted(self) -> AbstractContextManager[None]:
        return trust.granted(self.allow_pickle, self.trust_remote_code)
