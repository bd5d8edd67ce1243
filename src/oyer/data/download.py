"""Downloads, through pooch: checksums, retries, progress and a cache."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Any

import pooch
import requests

from oyer.errors import UserError, redact
from oyer.storage import digest, file_digest


def matches(path: Path, checksum: str) -> bool:
    """A checksum is `ALGORITHM:HEX`. The algorithm `git` is git's blob id."""
    algorithm, _, expected = checksum.partition(":")
    if algorithm == "git":
        return hashlib.sha1(b"blob %d\0" % path.stat().st_size + path.read_bytes()).hexdigest() == expected
    return file_digest(path, algorithm) == expected


def download(url: str, checksum: str | None, setting: str) -> Path:
    """The file's place in the cache. `setting` is the key with which a user can supply the file instead."""
    fetch = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=30)

    def fetch_and_check(url: str, output: str, cache: Any) -> None:
        fetch(url, output, cache)
        if checksum and not matches(Path(output), checksum):
            raise ValueError(f"its checksum is not {checksum}")

    pooch.get_logger().setLevel("ERROR")
    name = f"{digest(url, checksum)}-{Path(redact(url)).name}"
    folder = os.environ.get("OYER_CACHE") or pooch.os_cache("oyer")
    cache = pooch.create(folder, base_url="", registry={name: None}, urls={name: url}, retry_if_failed=2)
    try:
        return Path(cache.fetch(name, downloader=fetch_and_check))
    except (requests.RequestException, ValueError) as error:
        cause = "the server cannot be reached" if isinstance(error, requests.ConnectionError) else error
        raise UserError(
            redact(f"Cannot download {url}: {cause}. Try again, or set `{setting}` in params.yaml to your own copy.")
        ) from None
