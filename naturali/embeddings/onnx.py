"""A sentence-embedding model in ONNX format, run in this process."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from naturali.core.memo import Memo
from naturali.core.text import clean_text
from naturali.embeddings.base import Vector, unit_vector

USUAL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
POOLED_OUTPUT = "sentence_embedding"
MAX_TOKENS = 256
MAX_RECENT = 2000
MAX_UNKNOWN_SHARE = 0.25
MAX_CHARACTERS = 8000  # more than those tokens can span; spares tokenising the rest of a long text


class OnnxEmbedder:
    def __init__(self, source: str, filename: str = "") -> None:
        """`source` is a folder or a name on the Hugging Face hub."""
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        candidates = (filename,) if filename else USUAL_FILES
        model, tokenizer_file, pooling = _locate(source, candidates)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # requests run side by side already
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = POOLED_OUTPUT if POOLED_OUTPUT in outputs else outputs[0]
        self._pools_first = _pools_by_first_token(pooling)
        tokenizer = Tokenizer.from_file(str(tokenizer_file))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(MAX_TOKENS)
        self._unknown_ids = _unknown_token_ids(tokenizer_file)
        self._tokenizer = tokenizer.compile()
        # By content, so that moving a model keeps its vectors and replacing it in place does not.
        with model.open("rb") as file:
            self.id = f"onnx:{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
        self._recent: Memo[Vector] = Memo(MAX_RECENT)
        self.dimensions = len(self.embed("test"))

    def embed(self, text: str) -> Vector:
        """Clauses such as "Thank you." come again and again."""
        ids = np.array([self._tokenize(text)], dtype=np.int64)
        return self._recent.get(ids.tobytes(), partial(self._run, ids)).copy()

    def _run(self, ids: NDArray[np.int64]) -> Vector:
        # One text per call: in a batch, a quantised model's output depends on the other texts.
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run([self._output], {name: inputs[name] for name in self._inputs})[0][0]
        if output.ndim == 2:
            output = output[0] if self._pools_first else output.mean(axis=0)
        return unit_vector(output)

    def reads(self, text: str) -> bool:
        ids = self._tokenize(text)[1:-1]  # without the start and end marks
        return sum(id in self._unknown_ids for id in ids) <= len(ids) * MAX_UNKNOWN_SHARE

    def _tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(clean_text(text[:MAX_CHARACTERS])).ids)


def _pools_by_first_token(pooling_file: Path | None) -> bool:
    if pooling_file is None:
        return False
    return bool(json.loads(pooling_file.read_bytes()).get("pooling_mode_cls_token"))


def _unknown_token_ids(tokenizer_file: Path) -> set[int]:
    special = json.loads(tokenizer_file.read_bytes()).get("added_tokens", [])
    return {token["id"] for token in special if token["content"] in ("[UNK]", "<unk>")}


def _locate(source: str, candidates: tuple[str, ...]) -> tuple[Path, Path, Path | None]:
    """The model, its tokenizer and its pooling settings. Once cached, they need no network."""
    folder = Path(source).expanduser()
    finders: list[Callable[[str], Path | None]]
    if folder.is_dir():
        finders = [partial(_in_folder, folder)]
    elif folder.is_absolute() or source.startswith("."):
        raise FileNotFoundError("there is no such folder")
    else:
        finders = [partial(_cached, source), partial(_download, source)]
    for find in finders:
        for name in candidates:
            model = find(name)
            if model is None:
                continue
            if tokenizer := find("tokenizer.json"):
                find(f"{name}_data")  # a large model keeps its weights beside it
                return model, tokenizer, find("1_Pooling/config.json")
    raise FileNotFoundError(f"it needs tokenizer.json and {' or '.join(candidates)}")


def _in_folder(folder: Path, name: str) -> Path | None:
    path = folder / name
    return path if path.is_file() else None


def _cached(repository: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, name)
    return Path(path) if isinstance(path, str) else None


def _download(repository: str, name: str) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

    try:
        return Path(hf_hub_download(repository, name))
    except RemoteEntryNotFoundError:
        return None
    except LocalEntryNotFoundError as error:  # also a mirror's 404, which lacks the hub's error code
        if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
            return None
        raise
