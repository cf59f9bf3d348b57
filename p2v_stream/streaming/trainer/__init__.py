"""`p2v trainer`: it reads deltas, trains, saves checkpoints and publishes vectors."""
