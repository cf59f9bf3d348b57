"""Each module here adds its `COMMANDS` to `p2v`, under its `PANEL` in the help."""
