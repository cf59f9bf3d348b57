"""Bulk training on a Ray cluster whose nodes all see the state folder.

`connection` reaches the cluster, and `nodes` checks it. `tasks` runs functions there: `reading`
reads files with them, and `workers` passes over the library. `training` puts the stages in order.
"""
