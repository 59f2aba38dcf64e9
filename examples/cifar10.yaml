# Train, script, evaluate and race: modelrace run examples/cifar10.yaml
# With a copy of the data at hand, add --data FOLDER.
target: builtin:resnet18-cifar
data: cifar10 # its train split is trained on, and its test split is scored
train:
  epochs: 4
  batch_size: 64
  lr: 0.02
engines: [torchscript]
