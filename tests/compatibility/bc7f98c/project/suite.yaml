models:
  - builtin:tcn
  - target: net.py:Colours
    name: colours
    data: images
    input_shape: [2, 3, 8, 8]
    preprocess: {mean: 0.5, resize: 9}
  - target: net.py:Powers
    name: powers
    args: {layers: 1}
    inputs: net.py:inputs
  - target: hf:gpt2
    name: classifier
    args: {num_labels: 2}
    classes: [fall, rise]
    sequence_length: 16
  - target: hf:gpt2
    name: generator
    prompt: the ferry
    new_tokens: 4
engines: [openvino]
threads: 1
runs: 8
warmup: 1
