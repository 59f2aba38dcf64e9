# modelrace run examples/gpu.yaml
# Without a fleet, on a host that has a GPU, remove the line of pools.
models:
  - timm:resnet18.a1_in1k
pools: [gpu]
device: [cuda]
engines: [torchscript, inductor, inductor+cudagraphs, aot-inductor, onnxruntime, onnxruntime+bound]
precision: [fp32, tf32, fp16, bf16]
