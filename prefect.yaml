name: modelrace

# Workers run the installed package. Without this, the deployer's folder is baked in.
pull: []

deployments:
  - name: race
    description: Export each model, prove the exports right, race them, and store the results.
    entrypoint: modelrace.flows.race.race
    tags: [modelrace]
    parameters:
      suite:
        models:
          - target: builtin:tcn
        pools: [cpu]
    work_pool:
      name: coordinator

  - name: sample
    description: Race a suite on the fleet each night. Of several missed nights, one is made up.
    entrypoint: modelrace.flows.nightly.nightly
    tags: [modelrace]
    schedules:
      - slug: nightly
        cron: 0 2 * * *
        timezone: UTC
    work_pool:
      name: coordinator

  - &host
    name: cpu
    description: One pool's part of a run. The race and nightly flows start it.
    entrypoint: modelrace.flows.host.host
    tags: [modelrace]
    work_pool:
      name: cpu

  - <<: *host
    name: gpu
    work_pool:
      name: gpu

  - <<: *host
    name: intel
    work_pool:
      name: intel
