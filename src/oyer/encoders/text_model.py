"""A pretrained text model: its tokens, and one vector for each text. It runs on ONNX Runtime, or else on PyTorch."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from oyer.datasets.hub import LIBRARIES, ONNX, POOLING, TORCH, find_files
from oyer.encoders.terms import keys_of
from oyer.encoders.torch_threads import device
from oyer.errors import UserError, quote
from oyer.storage import array_digest, digest, file_digest, replacing

WINDOW, MOST_WINDOWS, BATCH_TOKENS = 256, 8, 2048
LEAST_KEPT_TEXTS = 100


@dataclass(frozen=True)
class TextModel:
    """`key` is a hash of its files, which are in `folder` or else at the hub's `revision`.

    `cache` is where the vectors of a project's texts are kept between runs.
    """

    name: str
    revision: str
    key: str
    folder: Path | None = None
    cache: Path | None = field(default=None, compare=False)

    @classmethod
    def find(cls, name: str, folder: Path | None = None) -> "TextModel":
        files, revision = find_files(name, folder)
        key = digest({file: file_digest(path) for file, path in files.items()})
        return cls(name.partition("@")[0] if revision else name, revision, key, files["config.json"].parent)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("name", "revision", "key", "folder")}

    @property
    def title(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else f"{Path(self.name).name} ({self.key})"

    @cached_property
    def files(self) -> dict[str, Path]:
        is_here = self.folder and self.folder.is_dir()
        return find_files(f"{self.name}@{self.revision}".rstrip("@"), self.folder if is_here else None)[0]

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(json.loads(self.files["config.json"].read_bytes()))

    @property
    def width(self) -> int:
        return int(self.config.get("hidden_size") or self.config["dim"])

    @property
    def extra(self) -> str:
        """The one that embeds."""
        return "text" if ONNX[0] in self.files else "torch"

    def needs(self, embeds: bool, is_tuned: bool) -> tuple[set[str], dict[str, Path]]:
        """The libraries and files for embedding, for a fine-tuned model, or for both."""
        extras = {*([self.extra] if embeds else []), *(["torch"] if is_tuned else [])}
        unused = [file for extra, file in {"text": ONNX[0], "torch": TORCH}.items() if extra not in extras]
        libraries = {name for extra in extras for name in LIBRARIES[extra]}
        return libraries, {file: path for file, path in self.files.items() if file not in unused}

    @cached_property
    def _tokenizer(self) -> tuple[Any, list[int], list[int]]:
        """With the special tokens that go before a text and after it."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.files["tokenizer.json"]))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        marked = tokenizer.encode("a")
        first = marked.special_tokens_mask.index(0)
        return tokenizer, marked.ids[:first], marked.ids[first + marked.special_tokens_mask.count(0) :]

    def tokens(
        self, texts: Sequence[str], cut: Callable[[list[int], int], list[list[int]]], most: int
    ) -> list[list[list[int]]]:
        """Each text's windows of at most that many tokens, as `cut` chooses them for the room that there is."""
        tokenizer, before, after = self._tokenizer
        room = min(most, self.config.get("max_position_embeddings", most) - 2) - len(before) - len(after)
        found = (tokenizer.encode(text, add_special_tokens=False).ids for text in texts)
        return [[before + window + after for window in cut(ids, room)] for ids in found]

    def network(self, **options: Any) -> Any:
        """A new copy of the model in PyTorch."""
        from transformers import AutoModel, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            folder = self.files[TORCH].parent
            return AutoModel.from_pretrained(folder, trust_remote_code=False, use_safetensors=True, **options).float()
        except (OSError, ValueError) as error:
            raise UserError(f"The text model {quote(self.name)} does not load: {str(error)[:200]}") from None

    @cached_property
    def _states(self) -> Callable[[np.ndarray], np.ndarray]:
        """From a batch of tokens to a vector for each token."""
        if self.extra == "torch":
            import torch

            network = self.network().to(place := device()).eval()
            return torch.inference_mode()(lambda ids: network(torch.from_numpy(ids).to(place))[0].cpu().numpy())
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        session = onnxruntime.InferenceSession(self.files[ONNX[0]], providers=["CPUExecutionProvider"])
        names = [given.name for given in session.get_inputs()]
        fills = {"attention_mask": np.ones_like, "token_type_ids": np.zeros_like}
        return lambda ids: session.run(None, {name: fills.get(name, np.asarray)(ids) for name in names})[0]

    @cached_property
    def _known(self) -> dict[int, np.ndarray]:
        found: dict[int, np.ndarray] = {}
        for path in sorted((self.cache / self.key).glob("[!.]*.npz")) if self.cache else ():
            with suppress(OSError, ValueError), np.load(path) as stored:
                found |= zip(stored["keys"].tolist(), stored["vectors"], strict=True)
        return found

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A vector of length 1 for each text. Each distinct one is worked out once."""
        keys, known = keys_of(texts).tolist(), self._known if self.cache else {}
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        known |= zip(new, vectors := self._embed(list(new.values())), strict=True)
        if self.cache and len(new) >= LEAST_KEPT_TEXTS:
            stored = np.array(list(new), dtype=np.uint64)
            with replacing(self.cache / self.key / f"{array_digest([stored])}.npz") as partial:
                np.savez(partial, keys=stored, vectors=vectors)
        return np.array([known[key] for key in keys], dtype=np.float32).reshape(len(keys), self.width)

    def _embed(self, texts: list[str]) -> np.ndarray:
        windows = [(row, ids) for row, own in enumerate(self.tokens(texts, _windows, WINDOW)) for ids in own]
        by_first = POOLING in self.files and json.loads(self.files[POOLING].read_bytes()).get("pooling_mode_cls_token")
        sums, done = np.zeros((len(texts), self.width)), 0
        for batch in equal_batches([len(ids) for _, ids in windows]):
            states = self._states(np.array([windows[i][1] for i in batch]))
            np.add.at(sums, [windows[i][0] for i in batch], states[:, 0] if by_first else states.sum(axis=1))
            if (
                len(windows) >= 1000
                and (done + len(batch)) * 10 // len(windows) > done * 10 // len(windows)
                and self.cache
            ):
                print(f"Embedded {(done + len(batch)) / len(windows):.0%} of {len(texts):,} texts", file=sys.stderr)
            done += len(batch)
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)).astype(np.float32)


def _windows(ids: list[int], room: int) -> list[list[int]]:
    """All of a long text or, of a very long one, stretches from its start to its end."""
    count = min(-(-len(ids) // room), MOST_WINDOWS)
    size = min(room, -(-len(ids) // max(count, 1)))
    return [ids[start : start + size] for start in np.linspace(0, len(ids) - size, max(count, 1)).astype(int)]


def equal_batches(lengths: Sequence[int]) -> Iterator[np.ndarray]:
    """The places of texts of one length. With no padding, no text's result depends on the others."""
    sizes = np.asarray(lengths)
    for length in np.unique(sizes):
        places = np.flatnonzero(sizes == length)
        yield from np.array_split(places, -(-len(places) // max(1, BATCH_TOKENS // length)))
