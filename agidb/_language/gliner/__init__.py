"""GLiNER on onnxruntime. Importing this package loads neither NumPy nor a model."""

from agidb._language.gliner.export import export_gliner
from agidb._language.gliner.extractor import GlinerExtractor

__all__ = ["GlinerExtractor", "export_gliner"]
