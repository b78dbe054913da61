"""The log-mel spectrogram that Whisper was trained on."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from agidb._encode.media.sounds import RATE, Samples

HOP = 160

_WINDOW = 400
_DECADES_KEPT = 8
# Slaney's scale is linear up to 1 kHz, and then takes 27 mels to reach 6.4 kHz.
_KNEE_HZ, _KNEE_MELS, _LOG_STEP = 1000, 15, np.log(6.4) / 27


def log_mel(samples: Samples, bands: int, frames: int) -> NDArray[np.float32]:
    """Of (bands, frames), with silence after the samples."""
    heard = min(len(samples) // HOP + 3, frames)
    padded = np.pad(samples, (0, max((heard + 2) * HOP - len(samples), 0)))
    padded = np.pad(padded[: frames * HOP], _WINDOW // 2, "reflect")
    windows = sliding_window_view(padded, _WINDOW)[::HOP][:heard] * np.hanning(_WINDOW + 1)[:-1]
    power = np.square(np.abs(np.fft.rfft(windows))).astype(np.float32)
    levels = np.zeros((bands, frames), np.float32)
    levels[:, :heard] = np.einsum("bf,tf->bt", _filters(bands), power)  # BLAS would start threads
    levels = np.log10(np.maximum(levels, 1e-10))
    scaled: NDArray[np.float32] = (np.maximum(levels, levels.max() - _DECADES_KEPT) + 4) / 4
    return scaled


@functools.cache
def _filters(bands: int) -> NDArray[np.float32]:
    """Triangles of equal area."""
    mels = np.linspace(0, _KNEE_MELS + np.log(RATE / 2 / _KNEE_HZ) / _LOG_STEP, bands + 2)
    beyond = np.exp(_LOG_STEP * (mels - _KNEE_MELS))
    hertz = _KNEE_HZ * np.where(mels < _KNEE_MELS, mels / _KNEE_MELS, beyond)
    bins = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    corners = sliding_window_view(hertz, 3)
    return np.array([np.interp(bins, at, [0, 2 / (at[2] - at[0]), 0]) for at in corners], "f4")
