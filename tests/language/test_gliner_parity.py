"""GlinerExtractor against the gliner package, on small random models built and exported here."""

import functools
import string
import subprocess
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from agidb.errors import ExtractorError
from agidb.extractors import Extraction, GlinerExtractor, Utterance, export_gliner

gliner = pytest.importorskip("gliner")
tokenizers = pytest.importorskip("tokenizers")
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

pytestmark = pytest.mark.filterwarnings("ignore")  # torch warns about every traced branch

ENTITIES = ["person", "city or town", "Company"]
RELATIONS = ["lives in", "works at", "knows"]
THRESHOLDS = [0.1, 0.25, 0.4, 0.5]
MAX_WORDS = 24
TEXTS = [
    "Ana",
    "Ana Silva works at Acme in Oslo.",
    "I moved to São Paulo (Brazil) in 2019, with Jean-Luc's  dog_2!",
    "北京 is far;\n<<ENT>> and [SEP] are only text 🙂",
    "The pump P-201 and the valve V-7 belong to the north plant, which Ben runs.",
]
ENTITY_MODELS: dict[str, dict[str, Any]] = {
    "span": {},
    "token": {"span_mode": "token_level", "subtoken_pooling": "last"},
}
RELATION_MODELS: dict[str, dict[str, Any]] = {
    "span-relex": {"relations_layer": "none"},
    "span-relex-triples": {"relations_layer": "mlp", "triples_layer": "DistMult"},
    "one-word-relex": {"relations_layer": "none", "max_width": 1},
    "token-relex": {"relations_layer": "dot", "span_mode": "token_level"},
}


class Exported(NamedTuple):
    reference: Any
    folder: Path


Build = Callable[[str], Exported]


def save_tokenizer(folder: Path, *, wordpiece: bool) -> None:
    """A BERT-like or DeBERTa-like tokenizer in which most words take several tokens."""
    special = {f"{role}_token": f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep")}
    pieces = [*string.ascii_letters, *string.digits, *string.punctuation, "in", "the", "or"]
    prefix = "##" if wordpiece else "▁"
    vocabulary = [*special.values(), *pieces, *(prefix + piece for piece in pieces), "▁"]
    if wordpiece:
        ids = {piece: index for index, piece in enumerate(vocabulary)}
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
        tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    else:
        scored = [(piece, -1.0) for piece in vocabulary]
        tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(scored, unk_id=1))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)
    wrapped.save_pretrained(folder)


@pytest.fixture(scope="module")
def build(tmp_path_factory: pytest.TempPathFactory) -> Build:
    @functools.cache
    def build(kind: str) -> Exported:
        root = tmp_path_factory.mktemp(kind)
        save_tokenizer(root, wordpiece=kind.startswith("token"))
        encoder = {
            "model_type": "deberta-v2",
            "vocab_size": 256,
            "hidden_size": 32,
            "intermediate_size": 32,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "max_position_embeddings": 512,
            "relative_attention": True,
            "initializer_range": 0.3,  # so that a token's vector depends on all the others
        }
        config = {"model_name": str(root), "encoder_config": encoder, "hidden_size": 32}
        config |= {"max_len": MAX_WORDS, "max_width": 3} | (ENTITY_MODELS | RELATION_MODELS)[kind]
        torch.manual_seed(0)
        reference = gliner.GLiNER.from_config(config, backbone_from_pretrained=False).eval()
        # Default weights put every score within rounding of one half.
        for name, weights in reference.model.named_parameters():
            if not name.startswith("token_rep_layer") and weights.ndim == 2:
                torch.nn.init.xavier_normal_(weights, gain=1.3)
        reference.save_pretrained(root / "checkpoint")
        return Exported(reference, export_gliner(root / "checkpoint", root / kind))

    return build


def extract(extractor: GlinerExtractor, text: str) -> Extraction:
    return extractor.extract(Utterance(text, datetime(2026, 1, 1, tzinfo=UTC), "Maya"))


def assert_same_mentions(mentions: Any, expected: list[dict[str, Any]]) -> None:
    found = {(each.text, each.start, each.end, each.label): each.score for each in mentions}
    wanted = {(e["text"], e["start"], e["end"], e["label"]): e["score"] for e in expected}
    assert found == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("kind", ENTITY_MODELS)
def test_entities_equal_gliners(build: Build, kind: str) -> None:
    reference, folder = build(kind)
    compared = 0
    for threshold, text in product(THRESHOLDS, TEXTS):
        extractor = GlinerExtractor(folder, entities=ENTITIES, threshold=threshold)
        expected = reference.predict_entities(text, ENTITIES, threshold=threshold)
        assert_same_mentions(extractor.predict(text).mentions, expected)
        compared += len(expected)
    assert compared >= 20  # two empty answers would prove nothing


@pytest.mark.parametrize("kind", RELATION_MODELS)
def test_relations_equal_gliners(build: Build, kind: str) -> None:
    reference, folder = build(kind)
    compared = 0
    for threshold, text in product(THRESHOLDS, TEXTS):
        extractor = GlinerExtractor(
            folder, entities=ENTITIES, relations=RELATIONS, threshold=threshold
        )
        entities, relations = reference.predict_relations(
            text, ENTITIES, RELATIONS, threshold=threshold
        )
        expected = {
            (each["head"]["start"], each["relation"], each["tail"]["start"]): each["score"]
            for each in relations
            if each["head"] != each["tail"]  # gliner pairs a span with itself under another label
        }
        prediction = extractor.predict(text)
        found = {(r.head.start, r.label, r.tail.start): r.score for r in prediction.relations}
        assert_same_mentions(prediction.mentions, entities)
        assert found == pytest.approx(expected, abs=1e-4)
        compared += len(expected)
    assert compared >= 20  # two empty answers would prove nothing


@pytest.fixture(scope="module")
def credulous(build: Build) -> GlinerExtractor:
    """Sees an entity in every word, and every relation between any two."""
    return GlinerExtractor(build("one-word-relex").folder, relations=RELATIONS, threshold=1e-9)


@pytest.mark.parametrize("word", ["w{}", "x{}" + "y" * 500], ids=["many words", "many tokens"])
def test_long_text_is_read_to_its_end(credulous: GlinerExtractor, word: str) -> None:
    words = [word.format(number) for number in range(5 * MAX_WORDS)]
    assert [each.text for each in credulous.predict(" ".join(words)).mentions] == words


def test_text_without_tokens_has_no_entities(build: Build) -> None:
    extractor = GlinerExtractor(build("token").folder, threshold=1e-9)
    assert extract(extractor, "\0 \u200b") == Extraction()


def test_i_is_the_speaker(credulous: GlinerExtractor) -> None:
    found = extract(credulous, "I met them, Ana")
    assert {claim.subject for claim in found.claims} == {"Maya", "met", ",", "Ana"}
    assert [entity.name for entity in found.entities] == ["met", ",", "Ana"]
    assert {claim.predicate for claim in found.claims} == {"lives_in", "works_at", "knows"}


@pytest.mark.parametrize(
    "text",
    [
        "Ana Silva works at Acme in Oslo?",
        "does Ana Silva work at Acme",
        "Ana Silva doesn’t work at Acme.",
        "Ana Silva no longer works at Acme.",
        "If Dr. Silva works at Acme, Ben knows Oslo.",
        "I wish Ana Silva worked at Acme.",
        "Apparently Ana Silva works at Acme.",
    ],
)
def test_only_plain_statements_become_claims(credulous: GlinerExtractor, text: str) -> None:
    assert credulous.predict(text).relations
    found = extract(credulous, text)
    assert found.entities
    assert not found.claims


def test_doubt_stays_in_its_sentence(credulous: GlinerExtractor) -> None:
    claims = extract(credulous, "Is Ben in Rome? Ana Silva works.").claims
    assert {claim.subject for claim in claims} == {"Ana", "Silva", "works", "."}


def test_labels_that_the_model_cannot_serve_are_refused(build: Build) -> None:
    with pytest.raises(ExtractorError, match="entities only"):
        GlinerExtractor(build("span").folder, relations=RELATIONS)
    with pytest.raises(ExtractorError, match="fewer or shorter"):
        GlinerExtractor(build("span").folder, entities=[f"label {n}" for n in range(80)])


def test_running_needs_no_torch(build: Build) -> None:
    script = (
        "import sys; sys.modules.update(torch=None, gliner=None, transformers=None)\n"
        "from agidb.extractors import GlinerExtractor\n"
        "assert GlinerExtractor(sys.argv[1], threshold=1e-9).predict(sys.argv[2]).relations"
    )
    subprocess.run([sys.executable, "-c", script, build("span-relex").folder, TEXTS[1]], check=True)
