"""The services. A paper passes through `ingest`, then `trainer`, and ends in one of the `sinks`."""
