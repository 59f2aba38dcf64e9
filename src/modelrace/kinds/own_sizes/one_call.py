"""Running eager on the chosen inputs, for a model that answers each in one call."""

import dataclasses
import statistics

import torch

from modelrace.errors import BadInput
from modelrace.kinds.own_sizes.choosing import Chosen
from modelrace.kinds.resolve import Observed, Resolved
from modelrace.models.adapter import as_tensors, named_outputs, output_arrays
from modelrace.models.arguments import arrange
from modelrace.models.probes import Probe, no_proof, spec_of, unsteadiness
from modelrace.models.probing.edges import CONSTANTS
from modelrace.parity.channels import scale_of
from modelrace.runner.protocol import report
from modelrace.spec.calls import Arguments, Call, Slot, to_template
from modelrace.spec.snapshot import EXAMPLE, NOISE, REAL, RESIZED, TIMED, Behaviour
from modelrace.usercode.importing import blame


def observe_one_call(resolved: Resolved, chosen: Chosen) -> Observed:
    model, case = resolved.built.model, resolved.case
    call = arrange(model, Arguments.of(chosen.probes[TIMED][2]))
    probes: list[Probe] = []
    with torch.no_grad():
        for name, kind, array in chosen.probes:
            report("prepare: eager's answers", len(probes), len(chosen.probes))
            try:
                result = call.run(model, tensors := as_tensors([array]))
            except Exception as error:
                cause = blame(error, case.target.file)
                raise BadInput(f"{case.name} fails on the '{name}' input: {cause}.") from error
            if len(probes) == TIMED:
                outputs = tuple(spec_of(*pair) for pair in named_outputs(result))
                mutates = not torch.equal(tensors[0], torch.from_numpy(array))
            probes.append(Probe(name, [array], output_arrays(result), kind))
        unsteady = unsteadiness(model, call, probes[EXAMPLE])
    behaviour = behaviour_of(probes, chosen, resolved)
    behaviour = dataclasses.replace(
        behaviour,
        call=call,
        inputs=(dataclasses.replace(behaviour.inputs[0], name=call.names[0]),),
        outputs=outputs,
        output_scales=tuple(
            statistics.median(scale_of(probes[p].outputs[index]) for p in behaviour.typical)
            for index in range(len(outputs))
        ),
        mutates_inputs=mutates,
        unsteady=unsteady,
        edges=tuple(index for index, probe in enumerate(probes) if probe.kind == CONSTANTS),
    )
    timed = [[array] for array in chosen.timed]
    return Observed(probes, behaviour, call, timed=timed, timed_lengths=chosen.timed_lengths)


def behaviour_of(probes: list[Probe], chosen: Chosen, resolved: Resolved) -> Behaviour:
    """As far as the probes alone show it."""
    usual, real = probes[TIMED], bool(resolved.survey)
    tensors = as_tensors([*usual.inputs, *usual.outputs])
    names = [f"output[{index}]" for index in range(len(usual.outputs))]

    def those(kind: str) -> tuple[int, ...]:
        return tuple(index for index, probe in enumerate(probes) if probe.kind == kind)

    return Behaviour(
        call=Call((to_template(Slot(0)),), {}, ("source",), ((0,),)),
        inputs=(spec_of("source", tensors[0]),),
        outputs=tuple(map(spec_of, names, tensors[1:])),
        probes=tuple(probe.name for probe in probes),
        probe_kinds=tuple(probe.kind for probe in probes),
        output_scales=(),
        mutates_inputs=False,
        unsteady=None,
        no_proof=no_proof(probes, names, real),
        typical=those(REAL if real else NOISE),
        axes=chosen.axes,
        resized=those(RESIZED),
    )
