"""These build the real side environments, once for each machine."""

import json
import platform
import sys

import pytest

from modelrace.runner import host
from support import ZOO, statuses

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64") or sys.version_info >= (3, 13),
    reason="IPEX-LLM needs x86-64 Linux, and Python 3.12 or older",
)


def test_ipex_races_beside_eager_from_its_own_environment(race):
    rows = race(f"{ZOO}:Plain", input_shape="2,4", engines="ipex")
    assert set(statuses(rows).values()) == {"ok"}
    main, own = rows.pop("eager"), rows.pop("eager[ipex]")
    assert (own["engine_version"], own["rank"]) == ("2.8.0", None)
    assert main["environment_id"] != own["environment_id"]
    backends = {json.loads(row["options"]).get("backend"): row for row in rows.values()}
    assert set(backends) == {None, "ipex", "inductor"}
    for backend, row in backends.items():
        assert (row["engine"], row["engine_version"]) == ("ipex", "2.8.0")
        assert row["control_id"] == own["contestant_id"]
        assert row["environment_id"] == own["environment_id"]
        assert (row["compile_ms"] is None) == (backend is None)


def test_ipex_in_bf16(race, monkeypatch):
    monkeypatch.setattr(host, "cpu_precisions", lambda: {"bf16"})
    rows = race(f"{ZOO}:Plain", input_shape="2,4", engines="ipex+optimize", precision="bf16")
    row = rows["ipex+optimize-bf16"]
    assert (row["status"], row["weight_dtype"]) == ("ok", "bf16")
    assert row["max_rel_diff"] > 1e-4


def test_ipex_llm_quantises_gpt2s_transposed_layers_and_isnt_ranked_unchecked(race, gpt2):
    rows = race(f"hf:{gpt2}", args={"num_labels": 5}, sequence_length=16, engines="ipex-llm")
    assert set(statuses(rows).values()) == {"ok"}
    four, eight = rows["ipex-llm-int4"], rows["ipex-llm-int8"]
    assert (four["weight_dtype"], eight["weight_dtype"]) == ("int4", "int8")
    assert four["artifact_bytes"] < eight["artifact_bytes"] < 0.6 * rows["eager"]["artifact_bytes"]
    assert four["mean_abs_diff"] > eight["mean_abs_diff"] > 1e-4
    assert four["rank"] is eight["rank"] is None


def test_ipex_llm_generates_on_its_old_transformers(race, llama):
    rows = race(f"hf:{llama}", prompt_length=8, new_tokens=4, engines="ipex-llm", precision="int8")
    assert rows["eager[ipex-llm]"]["generated_text"] == rows["eager"]["generated_text"]
    assert (rows["ipex-llm-int8"]["status"], rows["ipex-llm-int8"]["output_tokens"]) == ("ok", 4)
