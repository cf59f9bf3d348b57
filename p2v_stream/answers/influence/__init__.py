"""Questions about citations to come: forecasts, rising papers and a backtest."""
