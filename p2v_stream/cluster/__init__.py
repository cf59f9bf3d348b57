"""Bulk training on a Ray cluster whose nodes all see the state folder.

`connection` reaches the cluster and checks its nodes. `tasks` runs functions there, `reading` reads
files with them and `workers` passes over the library. `training` puts the stages in order.
Ray is an extra, so `connection` imports it when it is needed, and the other modules after that.
"""
