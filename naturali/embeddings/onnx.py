import numpy as np

from naturali.embeddings.base import Vector


class OnnxEmbedder:
    def __init__(self, repository: str, filename: str) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tokenizers import Tokenizer, Truncation

        def fetch(name: str) -> str:
            cached = try_to_load_from_cache(repository, name)
            return cached if isinstance(cached, str) else hf_hub_download(repository, name)

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.id = repository
        self._session = onnxruntime.InferenceSession(fetch(filename), options)
        tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(256)
        self._tokenizer = tokenizer.compile()

    def embed(self, text: str) -> Vector:
        # One text per call: in a batch, a quantised model's output depends on the other texts.
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)
