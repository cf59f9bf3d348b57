"""Runs one benchmark, and prints its figures as they come."""

from importlib import import_module


def show(result: dict[str, object]) -> str:
    return ", ".join(
        f"{name}: {value}" if isinstance(value, int | str) else f"{name}: {value:.4g}"
        for name, value in result.items()
    )


def run(module: str, function: str, *arguments: object) -> None:
    results = getattr(import_module(f"benchmarks.{module}"), function)(*arguments)
    for result in [results] if isinstance(results, dict) else results:
        print(" ", show(result), flush=True)
