"""Putting predict.py together from an engine's and a kind's own source."""

import json
from collections.abc import Mapping

from modelrace.kinds.predict import Model, main
from modelrace.shipping.source_copier import SourceCopier
from modelrace.spec.shipping import Definition, ShippedGraph, ShippedKind

_USAGE = '''"""The model in manifest.json.

    python predict.py          checks the model on its sample
    python predict.py {example}

From Python: predict.load().predict([...]), or .answer(arrays) for the manifest's inputs.
"""'''
_EXAMPLES = {
    "arrays": "FILE     prints a line of JSON for each .npy or .npz file",
    "pair": "QUERY TEXT...  prints a line of JSON for the query or question with each text",
}
_END = """def load() -> {model}:
    return {model}({{{runners}}}, {prepare})


if __name__ == "__main__":
    sys.exit(main(load))"""


def predict_script(graphs: Mapping[str, ShippedGraph], kind: ShippedKind) -> str:
    prepare, source = kind.preprocessing.prepare, SourceCopier(reserved=["load"])
    parts = (
        Definition.of(Model),
        *(graph.runners for graph in graphs.values()),
        prepare,
        kind.model,
    )
    for definition in (*parts, Definition.of(main)):
        source.add(definition)
    example = f"{kind.takes.upper():8} prints a line of JSON for each {kind.takes}"
    example = kind.usage or _EXAMPLES.get(kind.takes, example)
    head = [_USAGE.format(example=example), "from __future__ import annotations", source.imports()]
    runners = ", ".join(f"{json.dumps(name)}: {g.runners.name}" for name, g in graphs.items())
    end = _END.format(model=kind.model.name, runners=runners, prepare=prepare.name)
    return "\n\n\n".join(["\n\n".join(head), *source.definitions(), end]) + "\n"
