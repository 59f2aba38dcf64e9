import pytest

from modelrace import Suite
from modelrace.suite.load import load_suite


def copies(suite):
    """As it reaches a flow, a deployment or another host."""
    yield load_suite(suite, {})
    yield suite.with_models([{"target": "builtin:tcn"}]).on_pool("cpu")
    yield Suite.model_validate_json(suite.model_dump_json())


def test_defaults_can_be_read_and_bind_nothing():
    for suite in copies(Suite(target="builtin:tcn", budget=None)):
        assert (suite.gate, suite.min_agreement, suite.budget) == (0.99, 0.9, 5)
        assert (suite.most_perplexity, suite.least_top_token_agreement) == (1.05, 0)
        assert suite.may_stop_early and suite.model_dump()["budget"] == 5


def test_the_same_values_bind_when_they_are_given():
    for suite in copies(Suite(target="builtin:tcn", gate=0.99, min_agreement=0.9, budget=5)):
        assert (suite.most_perplexity, suite.least_top_token_agreement) == (1.01, 0.9)
        assert not suite.may_stop_early


@pytest.mark.parametrize("options", [{"budget": 5}, {"runs": 8}, {"compare": True}])
def test_a_race_of_a_set_length_never_stops_early(options):
    assert not load_suite(Suite(target="builtin:tcn"), options).may_stop_early


def test_a_form_has_no_default_to_submit_for_them():
    schema = Suite.model_json_schema()["properties"]
    assert not [key for key in ("gate", "min_agreement", "budget") if "default" in schema[key]]
