from p2v_stream.model.kernel.bags import Bags, Targets
from p2v_stream.storage.arrays import Vectors

PATHS: list[str]

def softmax_update(
    queries: Bags, keys: Bags, targets: Targets | None, bias: Vectors, scale: float, path: str = ...
) -> float: ...
