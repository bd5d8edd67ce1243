"""Downloads, with checksums, patient retries and a cache."""

import hashlib
import os
import sys
from pathlib import Path

import platformdirs
import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3 import Retry

from oyer.errors import UserError, redact
from oyer.storage import digest, file_digest, replacing

# A busy host gets about four minutes, or what its Retry-After asks for. One that is not there gets a few seconds.
RETRIES = Retry(total=9, connect=2, backoff_factor=1, backoff_max=60, status_forcelist=(408, 429, 500, 502, 503, 504))
ATTEMPTS = 3


def matches(path: Path, checksum: str) -> bool:
    """A checksum is `ALGORITHM:HEX`. The algorithm `git` is git's blob id."""
    algorithm, _, expected = checksum.partition(":")
    if algorithm == "git":
        return hashlib.sha1(b"blob %d\0" % path.stat().st_size + path.read_bytes()).hexdigest() == expected
    return file_digest(path, algorithm) == expected


def download(url: str, checksum: str | None, setting: str) -> Path:
    """The file's place in the cache. `setting` is the key with which a user can supply the file instead."""
    folder = Path(os.environ.get("OYER_CACHE") or platformdirs.user_cache_dir("oyer"))
    path, cause = folder / f"{digest(url, checksum)}-{Path(redact(url)).name}", ""
    for _ in range(ATTEMPTS):
        try:
            if not path.exists():
                _fetch(url, checksum, path)
            return path
        except (requests.exceptions.ChunkedEncodingError, ValueError) as error:
            cause = str(error)
        except requests.RequestException as error:
            cause = "the server cannot be reached" if isinstance(error, requests.ConnectionError) else str(error)
            break
    raise UserError(
        redact(f"Cannot download {url}: {cause}. Try again, or set `{setting}` in params.yaml to your own copy.")
    )


def _fetch(url: str, checksum: str | None, path: Path) -> None:
    with requests.Session() as session, replacing(path) as partial:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRIES))
        response = session.get(url, stream=True, timeout=30)
        response.raise_for_status()
        chunks = tqdm(response.iter_content(1 << 20), unit="MB", delay=2, leave=False, disable=not sys.stderr.isatty())
        with partial.open("wb") as file:
            file.writelines(chunks)
        if checksum and not matches(partial, checksum):
            raise ValueError(f"its checksum is not {checksum}")
