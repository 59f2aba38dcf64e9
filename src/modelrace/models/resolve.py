"""From a case to a loaded model, its preprocessing and its example inputs."""

import dataclasses
import inspect
import itertools
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from modelrace.datasets.images import ImageSteps
from modelrace.datasets.preprocess import PROCESSOR_FOLDER, Preprocessing, Preprocessor
from modelrace.datasets.readers import open_dataset
from modelrace.datasets.samples import Picture, Sample
from modelrace.datasets.survey import Survey, take_survey
from modelrace.errors import BadInput
from modelrace.models import examples, huggingface, sources
from modelrace.models.built import Built
from modelrace.models.calls import parameters_of
from modelrace.models.checkpoints import read_checkpoint
from modelrace.models.matching import load_into
from modelrace.models.user_code import UserCode
from modelrace.suite.cases import GENERATION, Case, InputShape

_DEFAULT_TOKENS = 128
_TOKEN_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


@dataclass(frozen=True)
class Resolved:
    case: Case
    """With whatever its checkpoint says about how the model is built."""
    built: Built
    code: UserCode
    imported: set[str]
    """The modules that building it brought in, as opposed to reading its data."""
    survey: Survey | None
    preprocessing: Preprocessing
    preprocessor: Preprocessor
    examples: examples.Examples | None
    """None for a generator, which has prompts."""


def resolve(case: Case, folder: Path) -> Resolved:
    """A tokenizer or image processor is saved in `folder`."""
    code = UserCode(case)
    sources.check(case, code)
    before = set(sys.modules)
    survey = take_survey(open_dataset(case.data, code)) if case.data else None
    for_data = set(sys.modules) - before
    case, built = load_model(case, code)
    imported = set(sys.modules) - for_data
    if built.task == GENERATION:
        plain = Preprocessor(Preprocessing(), folder, case, code)
        return Resolved(case, built, code, imported, None, Preprocessing(), plain, None)
    plan = plan_preprocessing(case, built, survey, folder)
    if survey and survey.mask_values == {0, 255}:
        plan = dataclasses.replace(plan, white_masks=True)
    preprocessor = Preprocessor(plan, folder, case, code)
    found = _examples(case, built, code, survey, preprocessor, plan)
    return Resolved(case, built, code, imported, survey, plan, preprocessor, found)


def load_model(case: Case, code: UserCode, seed: int = 0) -> tuple[Case, Built]:
    if case.weights is None:
        return case, sources.build(case, code, seed=seed)
    sources.check(case, code)  # a pickled model needs its file's folder to import from
    checkpoint = read_checkpoint(case.weights, case.trust.allow_pickle)
    settings = checkpoint.settings
    if settings:
        case = _as_trained(case, settings)
    built = sources.build(case, code, seed=seed)
    saved_as = load_into(built.model, checkpoint, case.weights_key)
    built = dataclasses.replace(
        built,
        weights="trained" if settings else "checkpoint",
        cast_from=None if saved_as == "fp32" else saved_as,
        training_id=settings.get("training_id"),
        trained_on=settings.get("trained_on"),
    )
    if names := settings.get("classes"):
        built = dataclasses.replace(built, class_names=lambda: [[name] for name in names])
    if settings.get("image"):
        steps = ImageSteps.from_json(settings["image"])
        shape = (1, steps.channels, *steps.size)
        built = dataclasses.replace(built, image_steps=steps, input_shape=shape)
    return case, built


def _as_trained(case: Case, settings: dict[str, Any]) -> Case:
    """Fill in what modelrace's own weights say about the model and its text."""
    if settings["function"] and case.data and not case.preprocess:
        raise BadInput(
            f"These weights were trained on samples preprocessed by {settings['function']}. "
            "Give it again, with --set preprocess=file.py:CALLABLE."
        )
    if settings["tokens"] and not (
        case.inputs or case.input_shapes or "function" in case.preprocess
    ):
        tokenizer = {"tokenizer": settings["tokenizer"]} if settings["tokenizer"] else {}
        case = dataclasses.replace(
            case,
            preprocess={**tokenizer, **case.preprocess},
            sequence_length=case.sequence_length or settings["tokens"],
        )
    if settings["model"] != case.target.short_name:
        return case
    return dataclasses.replace(
        case,
        args={**settings["args"], **case.args},
        random_weights=settings["random_weights"] and not case.target.file,
        task=case.task or settings["task"],
    )


def plan_preprocessing(
    case: Case, built: Built, survey: Survey | None, folder: Path
) -> Preprocessing:
    changes, kind = dict(case.preprocess), survey.kind if survey else None
    reads = getattr(built.model, "main_input_name", None) if built.processor else None
    if not (survey or case.inputs or case.input_shapes):
        by_input: dict[str | None, str] = {"input_ids": "text", "pixel_values": "image"}
        kind = "text" if "tokenizer" in changes else by_input.get(reads)
    if case.sequence_length and (kind != "text" or "function" in changes):
        raise BadInput(f"--sequence-length is for tokenised text, which {case.name} isn't given.")
    if survey and "function" in changes:
        return Preprocessing(function=changes["function"])
    tokenizer = changes.pop("tokenizer", None)
    if survey and ((tokenizer and kind != "text") or (changes and kind != "image")):
        raise BadInput(
            f"preprocess.{next(iter(changes), 'tokenizer')} doesn't apply to "
            f"{survey.dataset.name}, which holds {kind}{'s' if kind == 'image' else ''}."
        )
    if kind == "text":
        if reads == "input_ids" and built.processor:
            return _plan_tokens(case, built, built.processor(), folder)
        if tokenizer:
            return _plan_tokens(case, built, huggingface.load_tokenizer(tokenizer, case), folder)
        raise BadInput(
            f"The data is text, and {case.name} has no tokenizer. Give one with "
            "--set preprocess.tokenizer=ID, or --set preprocess=file.py:CALLABLE."
        )
    if kind != "image":
        return Preprocessing()
    shape = case.input_shapes[0].sizes if case.input_shapes else built.input_shape
    if case.input_shapes and case.input_shapes[0].dtype != "float32":
        raise BadInput(
            f"Images become float32. For {case.input_shapes[0].dtype}, give "
            "--set preprocess=file.py:CALLABLE."
        )
    steps = built.image_steps
    if steps is None and reads == "pixel_values" and built.processor:
        processor = built.processor()
        steps = huggingface.image_steps(processor)
        if not changes and (shape is None or shape[1:] == (steps.channels, *steps.size)):
            processor.save_pretrained(folder / PROCESSOR_FOLDER)
            return Preprocessing(image_processor=True)
    if steps is None:
        steps = _plain_steps(case, shape, survey)
    return Preprocessing(image=steps.adapted(shape, changes))


def _plain_steps(case: Case, shape: tuple[int, ...] | None, survey: Survey | None) -> ImageSteps:
    if shape:
        return ImageSteps((1, 1), (1, 1))  # to be adapted to the shape
    if survey is None or len(survey.image_sizes) > 1:
        raise BadInput(
            f"The images differ in size. Say what {case.name} takes: --input-shape 1,3,224,224."
        )
    (size,) = survey.image_sizes
    return ImageSteps(size, size, channels=3 if survey.has_colour else 1)


def _plan_tokens(case: Case, built: Built, tokenizer: Any, folder: Path) -> Preprocessing:
    stated = case.input_shapes[0].sizes[-1] if case.input_shapes else None
    length = case.sequence_length or stated or min(_DEFAULT_TOKENS, tokenizer.model_max_length)
    if length > tokenizer.model_max_length:
        raise BadInput(
            f"{case.name} reads {tokenizer.model_max_length} tokens at most, not {length}."
        )
    tokenizer.save_pretrained(folder / PROCESSOR_FOLDER)
    parameters = parameters_of(built.model)
    names = [parameter.name for parameter in parameters]
    if "input_ids" in names:
        made = ("input_ids", "attention_mask", *tokenizer.model_input_names)
        inputs = [name for name in _TOKEN_INPUTS if name in names and name in made]
        decoder = huggingface.is_decoder(built.model)
        if decoder and "position_ids" in names:
            inputs.append("position_ids")
        return Preprocessing(tokens=length, token_inputs=inputs, left_padded=decoder)
    required = [
        p for p in parameters if p.default is inspect.Parameter.empty and p.kind < p.VAR_POSITIONAL
    ]
    inputs = list(_TOKEN_INPUTS[: max(1, len(required))])
    return Preprocessing(tokens=length, token_inputs=inputs, tokens_by_name=False)


def _examples(
    case: Case,
    built: Built,
    code: UserCode,
    survey: Survey | None,
    preprocessor: Preprocessor,
    plan: Preprocessing,
) -> examples.Examples:
    model = built.model
    batch = case.batch_size or (case.input_shapes[0].sizes[0] if case.input_shapes else 1)
    if case.inputs:
        return examples.from_batches(
            model, examples.read_inputs(case.inputs, code, case.batch_size)
        )
    if survey:
        batches = preprocessor.batches(survey.dataset.samples(), batch)
        first = [inputs for _, inputs in itertools.islice(batches, examples.REAL_BATCHES)]
        found = examples.from_batches(model, first, preprocessor)
        stated = sorted(shape.sizes[1:] for shape in case.input_shapes)
        actual = sorted(array.shape[1:] for array in found.real[0])
        if stated and stated != actual and not plan.tokens:
            raise BadInput(
                f"Samples of {survey.dataset.name} have the shape {', '.join(map(str, actual))}, "
                "which --input-shape contradicts. Leave it out."
            )
        return found
    if plan.tokens:
        tokens = preprocessor.random_tokens(np.random.default_rng(0), batch, full=True)
        return dataclasses.replace(examples.from_batches(model, [tokens], preprocessor), real=())
    if plan.image or plan.image_processor:
        blank = Sample("a blank image", Picture(Image.new("RGB", (256, 256))))
        ((_, pixels),) = preprocessor.batches([blank], batch)
        return dataclasses.replace(examples.from_batches(model, [pixels]), real=())
    shapes = case.input_shapes or ((InputShape(built.input_shape),) if built.input_shape else ())
    if not shapes:
        raise BadInput(
            f"{case.name} needs an example of its input. Give --input-shape or --inputs."
        )
    return examples.from_shapes(model, shapes, case.batch_size)
