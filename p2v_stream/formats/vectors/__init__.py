"""Exports of vectors."""
