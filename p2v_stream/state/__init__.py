"""The state folder: checkpoints, the journal since the last one, and the writer's lock."""
