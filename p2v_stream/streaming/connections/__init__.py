"""Clients for Kafka and Redis, and the names of the topics and keys."""
