import json
from pathlib import Path

import modelrace
from modelrace.cli.report import report


def test_a_profile_has_operators_with_shapes_and_a_trace(race, with_tcn_exports, store, capsys):
    rows = race("builtin:tcn", engines="openvino,onnxruntime,executorch", profile=True)
    operators = modelrace.results(store, table="profiles")
    for row in rows.values():
        own = operators[operators.contestant_id == row["contestant_id"]]
        convolutions = own[own.operator.str.contains("onv") & (own.cpu_ms > 0)]
        shapes = "" if row["engine"] == "executorch" else "32x32"
        assert convolutions.input_shapes.str.contains(shapes).any()
        assert own.device_ms.isna().all()
        assert json.loads(Path(row["trace_uri"]).read_text())["traceEvents"]
        assert row["samples"] == 4, "profiled calls were counted as timed ones"
    eager = operators[operators.contestant_id == rows["eager"]["contestant_id"]]
    assert eager[eager.operator == "aten::conv1d"].calls.sum() == 7
    assert report(profile=True, store=str(store)) == 0
    tables = capsys.readouterr().out.split("top operators by CPU time")[1:]
    assert len(tables) == 4
    assert max(table.count("%") for table in tables) == 20
