import numpy as np
from numpy.typing import NDArray

def signs(vectors: NDArray[np.float32], flips: NDArray[np.uint8]) -> NDArray[np.uint8]: ...
