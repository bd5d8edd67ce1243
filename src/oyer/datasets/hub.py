"""A text model's files, from a folder or from the Hugging Face hub. No code is among them."""

import importlib.util
import shutil
from pathlib import Path

from oyer.errors import UserError, quote, redact
from oyer.storage import replacing

# Where a project keeps the files among its raw data, and a registered model in its folder.
TEXT_MODEL = "text-model"
RECOMMENDED = "sentence-transformers/all-MiniLM-L6-v2"
NEEDED, POOLING = ("config.json", "tokenizer.json"), "1_Pooling/config.json"
ONNX, TORCH = ("onnx/model.onnx", "model.onnx"), "model.safetensors"
LIBRARIES = {"text": ("tokenizers", "onnxruntime"), "torch": ("joblib", "tokenizers", "torch", "transformers")}


def is_installed(extra: str) -> bool:
    return all(importlib.util.find_spec(name) for name in LIBRARIES[extra])


def missing_extra(extra: str, what: str) -> str:
    return f"{what} needs the extra `{extra}`. In Oyer's checkout, run: pip install '.[{extra}]'"


def find_files(name: str, folder: Path | None = None) -> tuple[dict[str, Path], str]:
    """The files that this installation can use, by their names; and the hub's revision, or "" for a folder.

    `name` may end in @REVISION. It is the folder's, if that exists.
    """
    if not (is_installed("text") or is_installed("torch")):
        raise UserError(missing_extra("text", "A text model"))
    folder = folder or Path(name).expanduser()
    repository, _, revision = name.partition("@")

    def find(file: str) -> Path | None:
        if folder.is_dir():
            return folder / file if (folder / file).is_file() else None
        return _download(repository, file, revision or None)

    files = {NEEDED[0]: find(NEEDED[0])}
    # The hub's cache keeps a file under its commit, and the other files come from the same one.
    revision = found.parent.name if (found := files[NEEDED[0]]) and not folder.is_dir() else ""
    files |= {file: find(file) for file in (NEEDED[1], POOLING) if found}
    if absent := [file for file in NEEDED if not files.get(file)]:
        raise UserError(f"The text model {quote(name)} has no {absent[0]}. Give one such as {RECOMMENDED}.")
    onnx = next(filter(None, map(find, ONNX)), None) if is_installed("text") else None
    files |= {ONNX[0]: onnx, TORCH: find(TORCH) if is_installed("torch") else None}
    if not (onnx or files[TORCH]):
        extra = next((extra for extra in ("torch", "text") if not is_installed(extra)), None)
        lack = f"The text model {quote(name)} has no weights that this installation reads, so it"
        raise UserError(missing_extra(extra, lack) if extra else f"{lack} needs {ONNX[0]} or {TORCH}.")
    return {file: path for file, path in files.items() if path}, revision


def copy_files(files: dict[str, Path], parent: Path) -> Path:
    for name, path in files.items():
        with replacing(parent / TEXT_MODEL / name) as copy:
            shutil.copyfile(path, copy)
    return parent


def _download(repository: str, file: str, revision: str | None) -> Path | None:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, revision=revision))
    except (OSError, ValueError, errors.EntryNotFoundError, errors.HfHubHTTPError) as error:
        # With the hub out of reach, a file that is not in its cache looks the same as one that does not exist.
        if file not in NEEDED or isinstance(error, errors.RemoteEntryNotFoundError):
            return None
        reason = redact(str(error).splitlines()[0])[:200]
        raise UserError(
            f"embeddings is {quote(repository)}, which is no folder, and the hub did not give it ({reason}). "
            "Check the name and the network, or give a folder."
        ) from None
