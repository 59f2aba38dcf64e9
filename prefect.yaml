name: modelrace

# Workers run the installed package. Without this, the deployer's folder is baked in.
pull: []

deployments:
  - name: race
    description: Export each model, prove the exports right, race them, and store the results.
    entrypoint: modelrace.flows.race.race
    work_pool:
      name: coordinator
