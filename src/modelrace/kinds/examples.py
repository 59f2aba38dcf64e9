"""Choosing a model's example inputs: the user's, the data's, or made-up ones."""

import dataclasses
import itertools

from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.kinds.preprocessor import Preprocessor
from modelrace.models import examples
from modelrace.models.input_files import dealt, read_inputs
from modelrace.models.sources.built import Built
from modelrace.spec.cases import Case
from modelrace.spec.input_shapes import InputShape
from modelrace.usercode.importing import UserCode


def find_examples(
    case: Case,
    built: Built,
    code: UserCode,
    survey: Survey | None,
    preprocessor: Preprocessor,
) -> examples.Examples:
    model, batch = built.model, built.batch_size(case)
    if case.inputs:
        every = read_inputs(case.inputs, code, case.batch_size)
        first = list(itertools.islice(every, examples.REAL_BATCHES))
        return dataclasses.replace(examples.from_batches(model, first), further=every)
    if survey:
        batches = preprocessor.batches(survey.dataset.samples(), batch)
        first = [inputs for _, inputs in itertools.islice(batches, examples.REAL_BATCHES)]
        found = examples.from_batches(model, first, preprocessor.random_texts, case.input_shapes)
        stated = sorted(shape.sizes[1:] for shape in case.input_shapes)
        actual = sorted(array.shape[1:] for array in found.real[0])
        if stated and stated != actual and not preprocessor.sequence_length:
            raise BadInput(
                f"Samples of {survey.dataset.name} have the shape {', '.join(map(str, actual))}, "
                "which --input-shape contradicts. Leave it out."
            )
        return found
    if made_up := preprocessor.made_up_batch(batch):
        found = examples.from_batches(model, [made_up], preprocessor.random_texts)
        return dataclasses.replace(found, real=())
    if built.example and not case.input_shapes:
        example = next(dealt(built.example, case.batch_size)) if case.batch_size else built.example
        # Whatever it was traced with, which is often zeros or noise.
        return dataclasses.replace(examples.from_batches(model, [example]), real=())
    shapes = case.input_shapes or ((InputShape(built.input_shape),) if built.input_shape else ())
    if not shapes:
        raise BadInput(
            f"{case.name} needs an example of its input. Give --input-shape or --inputs."
        )
    return examples.from_shapes(model, shapes, case.batch_size)
