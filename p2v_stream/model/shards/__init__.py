"""Bulk training of a library too large for memory, a shard at a time.

`budget` says what fits in a shard and `partition` which rows go together. `copying` takes a shard
out of the library and puts it back, `shard` trains it, and `rounds` does all that in turn.
`exchange` does it for shards that train side by side, on a cluster.
"""
