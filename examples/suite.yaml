# modelrace run examples/suite.yaml --set budget=1
models:
  - builtin:tcn
  - target: keyword_spotter.py:build # relative to this file
    name: keyword-spotter
    input_shape: [1, 40, 100]
engines: [torchscript, openvino]
batch_size: [1, 8]
threads: [1, 2]
budget: 2
