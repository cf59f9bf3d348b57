"""From files and producers to the deltas topic: `p2v publish`, `ingest` and `rejected`."""
