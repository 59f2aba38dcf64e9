# What nightly/sample races. Schedule your own suite with: modelrace deploy --suite FILE
models:
  - builtin:tcn
  - timm:resnet18.a1_in1k
# Not intel, which would install IPEX, at several gigabytes.
pools: [cpu, gpu]
