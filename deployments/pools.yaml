# Process work pools, all with the job template in process-pool.json.
coordinator:
  description: Prepares and exports models, and waits for the other pools.
cpu:
  description: Races and trains on the CPU.
  devices: [cpu]
gpu:
  description: Races and trains on CUDA.
  devices: [cuda]
intel:
  description: Races on an Intel CPU, GPU and NPU, with IPEX added.
  devices: [cpu, gpu, npu]
  if_present: [xpu]
  engines: [ipex]
