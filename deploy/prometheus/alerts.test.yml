# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: the trainer has gone
    interval: 1m
    input_series:
      - series: p2v_trainer_silence_seconds
        values: 0x5 stale
    alert_rule_test:
      - alertname: P2VTrainerStalled
        eval_time: 8m
        exp_alerts: &P2VTrainerStalled
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No trainer is running, or its loop has stopped. New papers get no vectors.

  - name: its loop hangs
    interval: 1m
    input_series:
      - series: p2v_trainer_silence_seconds
        values: 0x5 60+60x5
    alert_rule_test:
      - {alertname: P2VTrainerStalled, eval_time: 8m, exp_alerts: *P2VTrainerStalled}

  - name: an idle trainer
    interval: 1m
    input_series:
      - series: p2v_trainer_silence_seconds
        values: 0.1x10
      - series: p2v_pairs_owed
        values: 0x10
    alert_rule_test:
      - {alertname: P2VTrainerStalled, eval_time: 8m, exp_alerts: []}

  - name: a standby takes over
    interval: 1m
    input_series:
      - series: p2v_trainer_silence_seconds{instance="a"}
        values: 0x5 stale
      - series: p2v_trainer_silence_seconds{instance="b"}
        values: _x7 0x5
    alert_rule_test:
      - {alertname: P2VTrainerStalled, eval_time: 7m, exp_alerts: []}

  - name: the last worker has gone
    interval: 1m
    input_series:
      - series: p2v_ingest_silence_seconds
        values: 0x5 stale
    alert_rule_test:
      - alertname: P2VIngestStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No ingest worker is running. Events wait in Kafka.

  - name: one of two has gone
    interval: 1m
    input_series:
      - series: p2v_ingest_silence_seconds{instance="a"}
        values: 0x5 stale
      - series: p2v_ingest_silence_seconds{instance="b"}
        values: 0x10
    alert_rule_test:
      - {alertname: P2VIngestStalled, eval_time: 8m, exp_alerts: []}

  - name: Redis stays away
    interval: 1m
    input_series:
      - series: p2v_dependency_up{dependency="redis"}
        values: 1 0x5
    alert_rule_test:
      - alertname: P2VDependencyDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, dependency: redis}
            exp_annotations:
              summary: A service cannot use redis.

  - name: Redis restarts
    interval: 1m
    input_series:
      - series: p2v_dependency_up{dependency="redis"}
        values: 1 1 1 0 1
    alert_rule_test:
      - {alertname: P2VDependencyDown, eval_time: 3m, exp_alerts: []}

  - name: the trainer falls behind
    interval: 1m
    input_series:
      - series: p2v_trainer_lag_messages
        values: 0+600x20
    alert_rule_test:
      - alertname: P2VLagGrowing
        eval_time: 8m
        exp_alerts: &P2VLagGrowing
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Messages come faster than they are read.

  - name: a worker falls behind
    interval: 1m
    input_series:
      - series: p2v_ingest_lag_messages
        values: 0+600x20
    alert_rule_test:
      - {alertname: P2VLagGrowing, eval_time: 8m, exp_alerts: *P2VLagGrowing}

  - name: a backfill is worked off
    interval: 1m
    input_series:
      - series: p2v_trainer_lag_messages
        values: 0 0 900000-20000x20
    alert_rule_test:
      - {alertname: P2VLagGrowing, eval_time: 8m, exp_alerts: []}

  - name: no decay
    interval: 1m
    input_series:
      - series: p2v_vector_norm{rows="papers", table="input", frequency="rare", quantile="0.5"}
        values: 3.0 4.2 4.9 5.2
      - series: p2v_rare_norm_limit
        values: 3.5x3
    alert_rule_test:
      - alertname: P2VNormsDiverging
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The vectors of rare papers are longer than decay lets them become.

  - name: a young library grows
    interval: 1m
    input_series:
      - series: p2v_vector_norm{rows="papers", table="input", frequency="rare", quantile="0.5"}
        values: 3.6 3.6 2.3 2.4
      - series: p2v_vector_norm{rows="papers", table="input", frequency="frequent", quantile="0.5"}
        values: 0.1 3.1 3.6 3.7
      - series: p2v_rare_norm_limit
        values: _ _ 3.5 3.5
    alert_rule_test:
      - {alertname: P2VNormsDiverging, eval_time: 1m, exp_alerts: []}
      - {alertname: P2VNormsDiverging, eval_time: 3m, exp_alerts: []}

  - name: a fall from the usual
    interval: 1m
    input_series:
      - series: p2v_live_quality_ratio
        values: 0.95x40 0.75x20
      - series: p2v_live_quality_papers_total
        values: 0+50x60
    alert_rule_test:
      - alertname: P2VQualityFalling
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: New papers are placed worse than over the last day.

  - name: a sparse library that was always hard
    interval: 1m
    input_series:
      - series: p2v_live_quality_ratio
        values: 0.5x60
      - series: p2v_live_quality_papers_total
        values: 0+50x60
    alert_rule_test:
      - {alertname: P2VQualityFalling, eval_time: 55m, exp_alerts: []}

  - name: the first few papers were lucky
    interval: 1m
    input_series:
      - series: p2v_live_quality_ratio
        values: 1x40 0.8x20
      - series: p2v_live_quality_papers_total
        values: 3x40 300x20
    alert_rule_test:
      - {alertname: P2VQualityFalling, eval_time: 55m, exp_alerts: []}

  - name: saving has stopped
    interval: 1m
    input_series:
      - series: p2v_unsaved_seconds
        values: 0+60x60
      - series: p2v_checkpoint_interval_seconds
        values: 300x60
      - series: p2v_checkpoint_duration_seconds
        values: 2x60
    alert_rule_test:
      - alertname: P2VCheckpointStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Changes have waited for a checkpoint for over twice as long as they should.

  - name: an idle trainer has nothing to save
    interval: 1m
    input_series:
      - series: p2v_unsaved_seconds
        values: 0x60
      - series: p2v_checkpoint_interval_seconds
        values: 300x60
      - series: p2v_checkpoint_duration_seconds
        values: 2x60
    alert_rule_test:
      - {alertname: P2VCheckpointStale, eval_time: 50m, exp_alerts: []}

  - name: a large library saves slowly
    interval: 1m
    input_series:
      - series: p2v_unsaved_seconds
        values: 0+60x60
      - series: p2v_checkpoint_interval_seconds
        values: 300x60
      - series: p2v_checkpoint_duration_seconds
        values: 400x60
    alert_rule_test:
      - {alertname: P2VCheckpointStale, eval_time: 15m, exp_alerts: []}

  - name: a producer breaks
    interval: 1m
    input_series:
      - series: p2v_ingest_rejected_total{reason="json"}
        values: 0x5 100+100x5
      - series: p2v_ingest_events_total
        values: 0+100x11
    alert_rule_test:
      - alertname: P2VRejectionBurst
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over a twentieth of the messages of the last five minutes were set aside.

  - name: a few among many
    interval: 1m
    input_series:
      - series: p2v_ingest_rejected_total{reason="json"}
        values: 0+10x10
      - series: p2v_ingest_events_total
        values: 0+1000x10
    alert_rule_test:
      - {alertname: P2VRejectionBurst, eval_time: 7m, exp_alerts: []}

  - name: a few on a quiet stream
    interval: 1m
    input_series:
      - series: p2v_ingest_rejected_total{reason="json"}
        values: 0x5 3x5
      - series: p2v_ingest_events_total
        values: 0x11
    alert_rule_test:
      - {alertname: P2VRejectionBurst, eval_time: 7m, exp_alerts: []}

  - name: one sink stays away
    interval: 1m
    input_series:
      - series: p2v_sink_lag_seconds{sink="postgresql"}
        values: 0+60x10
      - series: p2v_sink_lag_seconds{sink="redis"}
        values: 0x10
    alert_rule_test:
      - alertname: P2VSinkBehind
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, sink: postgresql}
            exp_annotations:
              summary: The sink postgresql is over five minutes behind the library.

  - name: a sink comes back and catches up
    interval: 1m
    input_series:
      - series: p2v_sink_lag_seconds{sink="kafka"}
        values: 0+60x6 0x4
    alert_rule_test:
      - {alertname: P2VSinkBehind, eval_time: 6m, exp_alerts: []}
      - {alertname: P2VSinkBehind, eval_time: 8m, exp_alerts: []}

  - name: the vector set stays incomplete, and is then filled
    interval: 1m
    input_series:
      - series: p2v_vector_set_complete
        values: 1 0x7 1x3
    alert_rule_test:
      - {alertname: P2VVectorSetIncomplete, eval_time: 3m, exp_alerts: []}
      - alertname: P2VVectorSetIncomplete
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Redis's vector set lacks papers, so it cannot give their neighbours.
      - {alertname: P2VVectorSetIncomplete, eval_time: 10m, exp_alerts: []}
