from torch import nn

from modelrace.models.weights import save_weights


def test_weights_are_as_readable_as_any_other_file(tmp_path):
    save_weights(nn.Linear(2, 2), tmp_path)
    (tmp_path / "other").touch()
    assert len({file.stat().st_mode for file in tmp_path.iterdir()}) == 1
