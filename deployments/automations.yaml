automations:
  - name: modelrace-crash-silent-runs
    description: A run whose process has died would otherwise stay Running for good.
    trigger:
      type: event
      posture: Proactive
      match:
        prefect.resource.id: prefect.flow-run.*
      match_related:
        prefect.resource.role: tag
        prefect.resource.id: prefect.tag.modelrace
      after: [prefect.flow-run.heartbeat]
      expect: [prefect.flow-run.*]
      for_each: [prefect.resource.id]
      threshold: 1
      # Heartbeats are 180 s apart, and a brief outage must not end a live run.
      within: 420
    actions:
      - type: change-flow-run-state
        state: CRASHED
        message: Its process stopped sending heartbeats.
