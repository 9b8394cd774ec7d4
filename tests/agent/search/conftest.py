import os
from pathlib import Path

import pytest

# Read while the tests are collected: each test gets a HOME of its own, and the model is to be fetched only once.
CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
MODELS = os.environ.get("HF_HUB_CACHE") or str(Path(os.environ.get("HF_HOME") or CACHES / "huggingface") / "hub")


@pytest.fixture
def find(project):
    """`find("port")` gives the hits of a word search."""
    return lambda *query: project.ok("search", "--words", "--json", *query).json["hits"]


@pytest.fixture
def model(tmp_path, monkeypatch):
    """The folder of the real default model, which searches in this test then use."""
    from support.needs import missing

    try:
        import onnxruntime  # noqa: F401
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    except ImportError:
        missing("needs the semantic extra")
    name = "Xenova/all-MiniLM-L6-v2"
    try:
        found = [
            try_to_load_from_cache(name, file, cache_dir=MODELS) or hf_hub_download(name, file, cache_dir=MODELS)
            for file in ("tokenizer.json", "onnx/model_quantized.onnx")
        ]
    except Exception as error:
        missing(f"needs {name} from the model hub ({type(error).__name__})")
    folder = Path(found[0]).parent
    monkeypatch.setenv("WIKIMEM_SEARCH_MODEL", str(folder))
    return folder
