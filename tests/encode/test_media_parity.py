"""The media encoders against transformers. The full preset's run here on small random weights."""

import json
from dataclasses import replace

import numpy as np
import pytest
from media_samples import encoded, noisy, picture, scenes, tone, wav
from safetensors.numpy import load_file

import agidb
from agidb._encode.conversion import checksum
from agidb._encode.media import audio_encoders, text_encoders, video_encoders
from agidb._encode.media.audio_encoders import log_mel
from agidb._encode.media.hypervectors import Fit
from agidb._encode.runtime import start_session

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = {"hidden_size": 48, "num_attention_heads": 2, "num_hidden_layers": 2}
WORDS = ["[UNK]", "[BOS]", "the", "harbour", "crane"]


def save_llama(folder, seed):
    from tokenizers import Tokenizer, models, pre_tokenizers

    torch.manual_seed(seed)
    config = transformers.LlamaConfig(**SMALL, intermediate_size=32, vocab_size=5, bos_token_id=1)
    transformers.LlamaForCausalLM(config).save_pretrained(
        folder, max_shard_size="20KB" if seed else "1GB"
    )
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def model_dir(tmp_path, monkeypatch):
    folder = tmp_path / "models"
    torch.manual_seed(0)
    predictor = {"pred_hidden_size": 24, "pred_num_attention_heads": 2, "pred_num_hidden_layers": 1}
    eye = transformers.VJEPA2Model(transformers.VJEPA2Config(**SMALL, **predictor, patch_size=64))
    sizes = SMALL | {"num_hidden_layers": 14, "intermediate_size": 32}
    ear = transformers.Wav2Vec2BertModel(transformers.Wav2Vec2BertConfig(**sizes))
    eye.save_pretrained(folder / "vjepa2"), ear.save_pretrained(folder / "w2v-bert")
    transformers.SeamlessM4TFeatureExtractor().save_pretrained(folder / "w2v-bert")
    save_llama(folder / "smollm2", 0)
    for kind in (video_encoders.Vjepa2, audio_encoders.W2vBert, text_encoders.SmolLM2):
        hashes = {file: checksum(folder / kind.model.name / file) for file in kind.model.hashes}
        monkeypatch.setattr(kind, "model", replace(kind.model, hashes=hashes))
    monkeypatch.setattr("agidb._encode.media.pipeline.fit_of", lambda _: Fit())
    monkeypatch.setattr("agidb._encode.media.hypervectors.fit_of", lambda _: Fit())
    return folder


def test_the_full_preset_gives_the_models_own_states(model_dir):
    encoders = agidb.media.encoders("full", model_dir=model_dir)
    frames = np.stack([picture(seed, 256) for seed in range(4)])
    pixels = (frames / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    sound = noisy(tone(2), 0.05).astype(np.float32)
    features = transformers.SeamlessM4TFeatureExtractor()(
        sound, sampling_rate=16_000, return_tensors="pt"
    )
    with torch.inference_mode():
        eye = transformers.AutoModel.from_pretrained(model_dir / "vjepa2")
        seen = eye.get_vision_features(torch.tensor(pixels).float().permute(0, 3, 1, 2)[None])
        ear = transformers.AutoModel.from_pretrained(model_dir / "w2v-bert")
        heard = ear(features.input_features, output_hidden_states=True).hidden_states[12]
    assert encoders.video.dimensions == encoders.audio.dimensions == 48
    np.testing.assert_allclose(
        encoders.video.encode(frames).vectors.mean(0), seen[0].mean(0), atol=1e-4
    )
    np.testing.assert_allclose(encoders.audio.encode(sound).vectors, heard[0], atol=1e-3)


def test_a_store_keeps_the_full_preset(open_db, model_dir):
    db = open_db(media="full", model_dir=model_dir)
    db.observe_multimodal(image=picture(1), audio=wav(tone(1, 0.01)))
    id = db.observe_multimodal(
        text="the harbour crane", video=encoded(scenes(2, seconds=1), tone(2))
    )
    found = open_db(model_dir=model_dir).recall(video=encoded(scenes(2, seconds=1), format="avi"))
    assert found.matches[0].episode_id == id
    assert db.media.unbind(db.media.signature(id), "text")[0].value == id


def test_a_users_llama_is_pinned_by_its_files(open_db, model_dir, tmp_path):
    def with_llama(seed):
        own = agidb.media.llama(save_llama(tmp_path / f"llama {seed}", seed))
        return replace(agidb.media.encoders("full", model_dir=model_dir), text=own)

    open_db(media=with_llama(1)).observe_multimodal(text="the crane " * 600, image=picture(1))
    with pytest.raises(agidb.EncoderError, match="text signatures from 'llama-"):
        open_db(media=with_llama(2)).observe_multimodal(image=picture(1))
    (tmp_path / "llama 2/config.json").write_text(
        json.dumps({"model_type": "bert", "hidden_size": 4})
    )
    with pytest.raises(agidb.EncoderError, match="no Llama-family model"):
        agidb.media.llama(tmp_path / "llama 2")


def test_the_dinov2_graph_is_the_model(tmp_path):
    from agidb._encode.graphs.dinov2 import build_graph

    torch.manual_seed(0)
    config = transformers.Dinov2Config(
        **SMALL, image_size=518, patch_size=14, initializer_range=0.2
    )
    model, pixels = transformers.Dinov2Model(config).eval(), torch.randn(1, 3, 224, 224)
    model.save_pretrained(tmp_path)
    graph = build_graph(load_file(tmp_path / "model.safetensors"), SMALL["num_attention_heads"])
    (tmp_path / "graph.onnx").write_bytes(graph.SerializeToString())
    (states,) = start_session(tmp_path / "graph.onnx").run(None, {"pixels": pixels.numpy()})
    np.testing.assert_allclose(states, model(pixels).last_hidden_state.detach(), atol=1e-3)


@pytest.mark.parametrize("seconds", [0.005, 2.34, 30])
def test_the_spectrogram_is_whispers(seconds):
    sound = noisy(tone(2, seconds), 0.01).astype(np.float32)
    expected = transformers.WhisperFeatureExtractor()(sound, sampling_rate=16_000).input_features[0]
    np.testing.assert_allclose(log_mel(sound, 80, 3000), expected, atol=1e-3)
