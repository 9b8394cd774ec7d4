"""The embedding model. It is two data files, a tokenizer and an ONNX graph: no code of the model's ever runs."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...config.errors import WikimemError
from ...config.text import bytes_hash, one_line
from ...mirror.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT = "Xenova/all-MiniLM-L6-v2"
VARIABLE = "WIKIMEM_SEARCH_MODEL"
"""The user's own choice, which may be a folder. wikimem.yaml arrives with a clone, so it may only name a hub model."""

_HUB_NAME = r"[A-Za-z0-9][\w.-]{0,95}/[A-Za-z0-9][\w.-]{0,95}"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
_MAX_DOWNLOAD = 1024**3
_PAUSE = 3600
"""Seconds without another download after one has failed, so that searching offline stays quick."""

PREPARE = "To prepare it, run: wikimem search --meaning QUERY"


class NoModel(WikimemError):
    """Why meaning is not available. The search goes on by words."""


class Model:
    def __init__(self, tokenizer: Path, graph: Path) -> None:
        runtime: Any = import_module("onnxruntime")
        tokenizers: Any = import_module("tokenizers")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = max(1, min(4, (os.cpu_count() or 1) // 2))
        self._session = runtime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        specification = tokenizers.Tokenizer.from_file(str(tokenizer))
        specification.padding = specification.truncation = None
        self._tokenizer = specification.compile()
        self.key = bytes_hash(f"{graph.resolve()} {graph.stat().st_size} {graph.stat().st_mtime_ns}".encode())
        """Identifies this model's vectors in the index."""

    def embed(self, text: str) -> "NDArray[np.float32]":
        """Of length one. Texts go one by one, since a quantized model's answer depends on the rest of its batch."""
        import numpy as np

        try:
            tokens: list[int] = self._tokenizer.encode(text[:4000].encode("utf-8", "replace").decode()).ids
            ids = np.array([tokens[:-1][: _MAX_TOKENS - 1] + tokens[-1:]], dtype=np.int64)
            given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            output = self._session.run(None, {item.name: given[item.name] for item in self._session.get_inputs()})[0]
            vector: NDArray[np.float32] = output[0].mean(axis=0) if output.ndim == 3 else output[0]
            return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)
        except Exception as error:  # The runtime's errors have no common base.
            raise _unusable(error) from None


def is_installed() -> bool:
    return all(find_spec(name) for name in ("onnxruntime", "tokenizers", "huggingface_hub", "numpy"))


def load_model(workspace: Workspace, *, fetch: bool, retry: bool, tell: Callable[[str], None]) -> Model:
    if not is_installed():
        raise NoModel("meaning needs the semantic extra.", fix="Install wikimem[semantic].")
    chosen = os.environ.get(VARIABLE)
    name = chosen or workspace.settings.search_model or DEFAULT
    if chosen and Path(chosen).is_dir():
        files = _files(lambda file: path if (path := Path(name, file)).is_file() else None)
        if not files:
            raise NoModel(f"{name} lacks tokenizer.json or {_GRAPHS[-1]}.", fix=f"Correct {VARIABLE}.")
    elif not re.fullmatch(_HUB_NAME, name, re.ASCII) or ".." in name or "--" in name:
        raise NoModel(
            f"{one_line(name)!r} is not the name of a model on the hub.",
            fix=f"Write OWNER/NAME as search_model, or set {VARIABLE} to a model's folder.",
        )
    elif not (files := _files(lambda file: _cached(name, file))):
        failed = workspace.state / f"search-{bytes_hash(name.encode())}.failed"
        paused = not retry and failed.exists() and 0 <= time.time() - failed.stat().st_mtime < _PAUSE
        if paused or not fetch:
            raise NoModel(f"the model {name} is not on this machine.", fix=PREPARE)
        tell(f"Fetching the model {name}, once.")
        try:
            files = _fetched(name)
        except NoModel:
            with suppress(OSError):
                workspace.make_state()
                failed.touch()
            raise
    return _opened(*files)


@lru_cache(maxsize=1)
def _opened(tokenizer: Path, graph: Path) -> Model:
    try:
        model = Model(tokenizer, graph)
    except Exception as error:
        raise _unusable(error) from None
    model.embed("Does it work?")
    return model


def _unusable(error: Exception) -> NoModel:
    return NoModel(
        f"the model does not run ({one_line(str(error))[:200]}).",
        fix="Name a sentence-embedding model in ONNX form, or delete a damaged one from the hub's cache.",
    )


def _files(find: Callable[[str], Path | None]) -> tuple[Path, Path] | None:
    tokenizer = find("tokenizer.json")
    graph = tokenizer and next(filter(None, map(find, _GRAPHS)), None)
    return (tokenizer, graph) if tokenizer and graph else None


def _cached(name: str, file: str) -> Path | None:
    hub: Any = import_module("huggingface_hub")
    found = hub.try_to_load_from_cache(name, file)
    return Path(found) if isinstance(found, str) else None


def _fetched(name: str) -> tuple[Path, Path]:
    hub: Any = import_module("huggingface_hub")
    errors: Any = import_module("huggingface_hub.errors")

    def download(file: str) -> Path | None:
        try:
            # One quick request first: the download itself keeps retrying a hub that is out of reach.
            size = hub.get_hf_file_metadata(hub.hf_hub_url(name, file), token=False, timeout=10).size
            if (size or 0) > _MAX_DOWNLOAD:
                raise NoModel(f"{name} is larger than the limit of 1 GiB.", fix="Name a smaller search_model.")
            return Path(hub.hf_hub_download(name, file, token=False))
        except errors.RemoteEntryNotFoundError:
            return None
        except NoModel:
            raise
        except Exception as error:  # The hub's, its HTTP client's or the disk's.
            raise NoModel(f"the model {name} could not be fetched ({type(error).__name__}).", fix=PREPARE) from None

    if files := _files(download):
        return files
    raise NoModel(f"{name} lacks tokenizer.json or an ONNX file.", fix="Name a model in ONNX form as search_model.")
