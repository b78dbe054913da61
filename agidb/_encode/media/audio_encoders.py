"""The built-in encoders of sound: Whisper, with its spectrogram, and w2v-BERT."""

import functools
import json
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from agidb._encode.media.decoders import RATE, Samples
from agidb._encode.media.hypervectors import Floats
from agidb._encode.media.loaders import Pinned, TorchModel, library
from agidb._encode.model_catalog import (
    CONFIG,
    GENERATION,
    TOKENIZER,
    W2V_BERT,
    WHISPER,
    WHISPER_DECODER,
    WHISPER_ENCODER,
)
from agidb._encode.runtime import cores, load_tokenizer, start_session
from agidb.types.media import Intake, Latents

# Whisper makes up words for noise and music, but is then unsure of them.
_MAX_NO_SPEECH, _MIN_MEAN_LOG_CHANCE = 0.6, -1.2
_LOOP_TOKENS = 24

_HOP = 160

_WINDOW = 400
_DECADES_KEPT = 8
# Slaney's scale is linear up to 1 kHz, and then takes 27 mels to reach 6.4 kHz.
_KNEE_HZ, _KNEE_MELS, _LOG_STEP = 1000, 15, np.log(6.4) / 27


_W2V_LAYERS = 12  # of 24: the middle ones hold what is said, whatever the noise
_MIN_SAMPLES = RATE // 10


class _Loaded(NamedTuple):
    encoder: Any
    decoder: Any
    tokenizer: Any
    tokens: dict[str, Any]


class Whisper(Pinned[_Loaded]):
    """The light preset's sound encoder: a vector for every 20 ms, and the words spoken."""

    model = WHISPER
    width_key = "d_model"
    intake = Intake(seconds=30)

    def encode(self, stimulus: Samples) -> Latents:
        frames = 2 * self.config["max_source_positions"]
        features = log_mel(stimulus, self.config["num_mel_bins"], frames)[np.newaxis]
        (states,) = self.loaded.encoder.run(["last_hidden_state"], {"input_features": features})
        return Latents(states[0, : max(len(stimulus) // (2 * _HOP), 1)], self._transcript(states))

    def _transcript(self, states: Floats) -> str:
        """Decode the speech greedily, in the language that the model detects."""
        tokens, step = self.loaded.tokens, _Decoding(self.loaded.decoder, states)
        end, untimed = tokens["eos_token_id"], tokens["no_timestamps_token_id"]
        logits = step(tokens["decoder_start_token_id"])
        if np.exp(_log_chance(logits, untimed - 1)) > _MAX_NO_SPEECH:  # that is <|nospeech|>
            return ""
        step(max(tokens["lang_to_id"].values(), key=logits.__getitem__))
        step(tokens["task_to_id"]["transcribe"])
        said: list[int] = []
        chances: list[float] = []
        while len(said) < tokens["max_length"] // 2:
            logits = step(said[-1] if said else untimed)
            logits[tokens["suppress_tokens"]] = -np.inf
            logits = logits[: end + 1]
            chances.append(_log_chance(logits, token := int(logits.argmax())))
            if token == end:
                break
            said.append(token)
            if looped := _looped(said):
                del said[-looped:], chances[-looped:]
                break
        if np.mean(chances) < _MIN_MEAN_LOG_CHANCE:
            return ""
        text = str(self.loaded.tokenizer.decode(said)).strip()
        return text if any(map(str.isalnum, text)) else ""

    def _load(self) -> _Loaded:
        files = self.files()
        return _Loaded(
            start_session(files.verified(WHISPER_ENCODER), threads=cores()),
            start_session(files.verified(WHISPER_DECODER), unpack_once=True),
            load_tokenizer(files.verified(TOKENIZER)),
            json.loads(files.verified(GENERATION).read_bytes()),
        )


class _Decoding:
    """Takes a token and gives the next one's logits, keeping attention's keys and values."""

    def __init__(self, session: Any, states: Floats) -> None:
        self._session = session
        self._inputs: dict[str, Any] = {
            node.name: np.zeros((1, node.shape[1], 0, node.shape[3]), np.float32)
            for node in session.get_inputs()
            if node.name.startswith("past_key_values")
        }
        self._kept = list(self._inputs)
        self._inputs |= {"encoder_hidden_states": states, "use_cache_branch": np.array([False])}

    def __call__(self, token: int) -> Floats:
        self._inputs["input_ids"] = np.array([[token]], np.int64)
        wanted = [name.replace("past_key_values", "present") for name in self._kept]
        logits, *kept = self._session.run(["logits", *wanted], self._inputs)
        self._inputs |= dict(zip(self._kept, kept, strict=True), use_cache_branch=np.array([True]))
        self._kept = [name for name in self._kept if ".decoder." in name]  # the sound's are fixed
        last: Floats = logits[0, -1]
        return last


def _log_chance(logits: Floats, token: int) -> float:
    shifted = logits - logits.max()
    return float(shifted[token] - np.log(np.exp(shifted).sum()))


def _looped(tokens: list[int]) -> int:
    """Return how many of the last tokens only repeat earlier ones, once that has gone on long."""
    for period in range(1, len(tokens) // 3 + 1):
        repeated = max(_LOOP_TOKENS // period, 2) * period
        if tokens[-repeated:] == tokens[-repeated - period : -period]:
            return repeated
    return 0


def log_mel(samples: Samples, bands: int, frames: int) -> NDArray[np.float32]:
    """Return Whisper's spectrogram, of (bands, frames), with silence after the samples."""
    heard = min(len(samples) // _HOP + 3, frames)
    padded = np.pad(samples, (0, max((heard + 2) * _HOP - len(samples), 0)))
    padded = np.pad(padded[: frames * _HOP], _WINDOW // 2, "reflect")
    windows = sliding_window_view(padded, _WINDOW)[::_HOP][:heard] * np.hanning(_WINDOW + 1)[:-1]
    power = np.square(np.abs(np.fft.rfft(windows))).astype(np.float32)
    levels = np.zeros((bands, frames), np.float32)
    levels[:, :heard] = np.einsum("bf,tf->bt", _filters(bands), power)  # BLAS would start threads
    levels = np.log10(np.maximum(levels, 1e-10))
    scaled: NDArray[np.float32] = (np.maximum(levels, levels.max() - _DECADES_KEPT) + 4) / 4
    return scaled


@functools.cache
def _filters(bands: int) -> NDArray[np.float32]:
    """Return the mel filters, which are triangles of equal area."""
    mels = np.linspace(0, _KNEE_MELS + np.log(RATE / 2 / _KNEE_HZ) / _LOG_STEP, bands + 2)
    beyond = np.exp(_LOG_STEP * (mels - _KNEE_MELS))
    hertz = _KNEE_HZ * np.where(mels < _KNEE_MELS, mels / _KNEE_MELS, beyond)
    bins = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    corners = sliding_window_view(hertz, 3)
    return np.array([np.interp(bins, at, [0, 2 / (at[2] - at[0]), 0]) for at in corners], "f4")


class W2vBert(Pinned[tuple[Any, TorchModel]]):
    """The full preset's sound encoder: a vector for every 20 ms."""

    model = W2V_BERT
    intake = Intake(seconds=60)

    def encode(self, stimulus: Samples) -> Latents:
        extractor, model = self.loaded
        samples = np.pad(stimulus, (0, max(_MIN_SAMPLES - len(stimulus), 0)))
        features = extractor(samples, sampling_rate=RATE, return_tensors="np")["input_features"]
        return Latents(model.states("input_features", features.astype(np.float32)))

    def _load(self) -> tuple[Any, TorchModel]:
        folder = self.files().all_verified()[CONFIG].parent
        extractor = library("transformers").SeamlessM4TFeatureExtractor.from_pretrained(folder)
        return extractor, TorchModel("Wav2Vec2BertModel", folder, num_hidden_layers=_W2V_LAYERS)
