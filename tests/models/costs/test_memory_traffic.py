import torch
from torch import nn

from modelrace.models.costs.macs import count_costs
from modelrace.models.costs.memory_traffic import Traffic


def workload(model, *shape):
    example = (torch.randn(shape),)
    traffic = Traffic(model.eval(), example, shape[0])
    modules, _ = count_costs(model, example, traffic=traffic)
    return traffic.workload(modules[0])


def test_a_chain_holds_two_neighbours_at_once_and_fuses_its_activations():
    work = workload(nn.Sequential(nn.Linear(10, 300), nn.ReLU(), nn.Linear(300, 20)), 1, 10)
    assert (work.matmul_macs, work.weights, work.peak_activations) == (9000, 9320, 320)
    assert (work.layers, work.eager_layers, work.traffic) == (2, 3, 310 + 320)


def test_a_skip_connection_keeps_its_input_alive():
    class Skips(nn.Sequential):
        def forward(self, x):
            return x + super().forward(x)

    layers = [nn.Linear(100, 100) for _ in range(3)]
    assert workload(nn.Sequential(*layers), 1, 100).peak_activations == 200
    assert workload(Skips(*layers), 1, 100).peak_activations == 300


def test_convolutions_are_told_apart():
    layers = nn.Conv2d(8, 8, 3, padding=1), nn.Conv2d(8, 8, 3, padding=1, groups=8)
    work = workload(nn.Sequential(*layers, nn.Conv2d(8, 2, 1)), 1, 8, 5, 5)
    assert (work.spatial_macs, work.depthwise_macs, work.conv_macs) == (14400, 1800, 400)
