import numpy as np
from numpy.typing import NDArray

def prefix_similarities(
    query: NDArray[np.uint8], prefixes: NDArray[np.uint8]
) -> NDArray[np.float32]: ...
def lane_similarities(
    cue: NDArray[np.uint8], details: NDArray[np.uint8]
) -> NDArray[np.float32]: ...
def nearest_before(prefixes: NDArray[np.uint8], reach: int) -> NDArray[np.float32]: ...

class Paraphrases:
    def __init__(
        self,
        prefixes: NDArray[np.uint8],
        names: NDArray[np.uint64],
        words: NDArray[np.uint64],
        least_similarity: float,
    ) -> None: ...
    def nearest(self, asked: NDArray[np.int64], most: int) -> NDArray[np.int64]: ...
