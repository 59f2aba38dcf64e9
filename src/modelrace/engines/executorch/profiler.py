"""ExecuTorch's event tracer, ETDump."""

import re
import statistics
from collections.abc import Callable
from pathlib import Path

import numpy as np

from modelrace.engines.profiling import PROFILED_CALLS, merged, write_trace
from modelrace.runner.protocol import scratch
from modelrace.spec.graphs import Graph
from modelrace.spec.operators import Operator
from modelrace.spec.snapshot import TIMED

_KERNEL = "native_call_"


def profile_program(
    file: Path, graph: Graph, _: Callable[[], object], trace: Path
) -> list[Operator]:
    """The program is loaded again, since tracing can't be turned on later. It gives no shapes."""
    from executorch.runtime import Runtime

    program = Runtime.get().load_program(file, enable_etdump=True)
    method = program.load_method("forward")
    for _call in range(1 + PROFILED_CALLS):
        method.execute([np.asarray(array, order="C") for array in graph.probe(TIMED)])
    dump = scratch() / "events.etdp"
    program.write_etdump_result_to_file(str(dump), str(scratch() / "tensors.bin"))

    from executorch.devtools import Inspector

    # The other events enclose these.
    operators = [
        Operator(
            re.sub(rf"^{_KERNEL}| #[0-9]+$", "", event.name),
            "",
            calls=1,
            cpu_ms=statistics.fmean(event.perf_data.raw[-PROFILED_CALLS:]),
        )
        for block in Inspector(etdump_path=str(dump)).event_blocks
        for event in block.events
        if event.perf_data and (event.is_delegated_op or event.name.startswith(_KERNEL))
    ]
    write_trace(operators, trace)
    return merged(operators)
