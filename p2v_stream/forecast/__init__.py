"""Forecasts of citations, learnt from the library's own history."""
