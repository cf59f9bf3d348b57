"""Alerts from a running trainer: when papers are matched, and how the matches reach Kafka."""
