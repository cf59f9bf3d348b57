# For one deployment. `p2v status` has the same limits, and docs/monitoring.md says what to do.
groups:
  - name: p2v
    rules:
      - alert: P2VTrainerStalled
        expr: absent(p2v_trainer_silence_seconds < 60)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No trainer is running, or its loop has stopped. New papers get no vectors.

      - alert: P2VIngestStalled
        expr: absent(p2v_ingest_silence_seconds < 60)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No ingest worker is running. Events wait in Kafka.

      - alert: P2VDependencyDown
        expr: min by (dependency) (p2v_dependency_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A service cannot use {{ $labels.dependency }}.

      - alert: P2VLagGrowing
        expr: |
          (p2v_ingest_lag_messages > 1000 and deriv(p2v_ingest_lag_messages[2m]) > 0)
          or (p2v_trainer_lag_messages > 1000 and deriv(p2v_trainer_lag_messages[2m]) > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Messages come faster than they are read.

      - alert: P2VSinkBehind
        expr: max by (sink) (p2v_sink_lag_seconds) > 300
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The sink {{ $labels.sink }} is over five minutes behind the library.

      - alert: P2VVectorSetIncomplete
        expr: min(p2v_vector_set_complete) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Redis's vector set lacks papers, so it cannot give their neighbours.

      - alert: P2VNormsDiverging
        expr: |
          p2v_vector_norm{rows="papers", table="input", frequency="rare", quantile="0.5"}
          > on (job, instance) p2v_rare_norm_limit
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The vectors of rare papers are longer than decay lets them become.

      - alert: P2VQualityFalling
        expr: |
          (p2v_live_quality_ratio and p2v_live_quality_papers_total >= 200)
          < avg_over_time(
            (p2v_live_quality_ratio and p2v_live_quality_papers_total >= 200)[1d:1m]
          ) - 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: New papers are placed worse than over the last day.

      - alert: P2VCheckpointStale
        expr: |
          p2v_unsaved_seconds
          > 2 * (p2v_checkpoint_interval_seconds + 5 * p2v_checkpoint_duration_seconds) + 60
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Changes have waited for a checkpoint for over twice as long as they should.

      - alert: P2VRejectionBurst
        expr: |
          sum(increase(p2v_ingest_rejected_total[5m]))
          > clamp_min(
            0.05 * (
              sum(increase(p2v_ingest_rejected_total[5m]))
              + sum(increase(p2v_ingest_events_total[5m]))
            ),
            20
          )
        labels: {severity: warning}
        annotations:
          summary: Over a twentieth of the messages of the last five minutes were set aside.
