import pytest

from modelrace import BadInput
from modelrace.edge.hardware import Device
from modelrace.edge.sheets import read_sheet


def read(folder, text):
    (file := folder / "own.csv").write_text(text)
    return [device for _, device in read_sheet(file, Device)]


@pytest.mark.parametrize(
    ("delimiter", "bandwidth", "memory", "expected"),
    [
        (";", "1.250", "0,5", 1250),
        (";", "1,250", "0.5", 1250),
        (",", '"1,250"', "0.5", 1250),
        (",", "1.250", '"0,5"', 1250),
        (";", "1,250", "0,5", 1.25),
        ("\t", "1.250", "0.5", 1.25),
        (",", "1.250", "8", 1.25),
        (";", "1.250,5", "8", 1250.5),
        (";", "1.250", "8", None),
        (",", '"1,250"', "8", None),
    ],
)
def test_the_files_other_numbers_settle_a_separator(
    tmp_path, delimiter, bandwidth, memory, expected
):
    text = f"device|name|bandwidth_gb_s|memory_gb\nx|1.500|{bandwidth}|{memory}"
    if expected is None:
        with pytest.raises(BadInput, match=r"line 2: bandwidth_gb_s is .* reads two ways"):
            read(tmp_path, text.replace("|", delimiter))
    else:
        (device,) = read(tmp_path, text.replace("|", delimiter))
        assert (device.name, device.bandwidth_gb_s) == ("1.500", expected)


def test_a_total_is_no_device(tmp_path):
    assert [each.device for each in read(tmp_path, "device,power_w\nx,1\nTotal,1")] == ["x"]
