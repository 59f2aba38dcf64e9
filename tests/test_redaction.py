import pytest
from hypothesis import given
from hypothesis import strategies as st
from prefect.client.orchestration import get_client

from modelrace import BadInput
from modelrace.redaction import holds_credentials, redacted
from modelrace.suite.load import load_suite

SECRETS = st.text("abcdefgh0123456789-_.%", min_size=1, max_size=12).map("Z{}Z".format)
FORMS = [
    "https://me:{}@host/a.git",
    "https://{}@host/a.git",
    "ssh://git:{}@host/a.git",
    "https://host/w.pt?X-Amz-Signature={}&x=1",
    "https://host/w.pt?a=1&token={}",
]


@given(SECRETS, st.sampled_from(FORMS))
def test_a_secret_in_an_address_is_hidden_and_its_host_is_not(secret, form):
    address = form.format(secret)
    assert holds_credentials(address)
    assert secret not in redacted(f"can't get '{address}'") and "host/" in redacted(address)


@pytest.mark.parametrize(
    "address",
    ["git@host:team/a.git", "ssh://git@host:22/a.git", "https://host:8443/w@2.pt?download=true"],
)
def test_other_addresses_are_left_alone(address):
    assert not holds_credentials(address) and redacted(address) == address


def test_variables_are_hidden_by_their_names(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_abcdefghij")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "definitely-not")
    assert redacted("hf_abcdefghij definitely-not") == "[hidden] definitely-not"


@pytest.mark.parametrize("key", ["git", "weights", "requirements"])
def test_a_suite_with_a_password_is_refused_without_repeating_it(key):
    prefix = "net @ " if key == "requirements" else ""
    with pytest.raises(BadInput, match="can't hold a password") as error:
        load_suite("builtin:tcn", {key: f"{prefix}https://me:hunter2@host/net.whl"})
    assert "hunter2" not in str(error.value)


def test_a_secret_argument_reaches_the_model_and_not_prefects_database(
    race_on_server, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_TOKEN", "hf_abcdefghij")
    source = "import torch\ndef build(key):\n    return torch.nn.Linear(2, len(key))"
    (tmp_path / "net.py").write_text(source)
    options = {"args": {"key": "hf_abcdefghij"}, "input_shape": "1,2", "engines": "eager"}
    assert race_on_server(f"{tmp_path}/net.py:build", **options)["eager"]["params"] == 3 * 13
    with get_client(sync_client=True) as client:
        parameters = str([run.parameters for run in client.read_flow_runs()])
    assert "[hidden: HF_TOKEN]" in parameters and "hf_abcdefghij" not in parameters
