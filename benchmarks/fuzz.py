"""Fuzz a markup reader, guided by coverage. Any file must give rows or a message, quickly and in bounded memory.

.venv/bin/pip install atheris
.venv/bin/python benchmarks/fuzz.py proceedings|reuters [SECONDS]
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
from lxml import etree

from oyer.datasets.sample import write_sample
from oyer.errors import UserError
from oyer.readers import proceedings, reuters

STORY = (
    b'<REUTERS TOPICS="YES" LEWISSPLIT="TRAIN" NEWID="7"><TOPICS><D>corn</D><D>tin</D></TOPICS>'
    b"<TEXT>&#2;<TITLE>MAIZE &lt;UP></TITLE><BODY>Prices rose.</BODY></TEXT></REUTERS>\n"
)
TOKENS = [
    "<!DOCTYPE a [<!ENTITY e 'GUILTY'>]>", "&e;", "&#", "&#x", "<![CDATA[", "]]>", "<?p ?>", "<!-- -->", "GUILTY",
    "NOT ", "ACQUITTED", "\ue000", "\ue001", "\ue002", "<?xml version='1.0' encoding='utf-16'?>", "9" * 60,
]  # fmt: skip


def read_proceedings(path):
    for text in proceedings.read_sitting(path, unheard=True)["text"]:
        assert not proceedings.PRINTED_VERDICT.search(text), text


def main(name, seconds=60):
    module, read = {
        "proceedings": (proceedings, read_proceedings),
        "reuters": (reuters, lambda path: reuters.read_stories(path, ("corn",))),
    }[name]
    for function in vars(module).values():
        if getattr(function, "__module__", None) == module.__name__:
            atheris.instrument_func(function)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_sample(folder / "sample")
        trials = etree.parse(folder / "sample" / "synthetic-00.xml").iter("div1")
        (folder / "corpus").mkdir()
        for number, seed in enumerate([STORY, STORY * 2] if name == "reuters" else map(etree.tostring, trials)):
            (folder / "corpus" / str(number)).write_bytes(seed)
        escaped = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in TOKENS)
        (folder / "tokens").write_text("".join(f'"{token}"\n' for token in escaped))

        def attempt(content):
            (folder / "input").write_bytes(content)
            with suppress(UserError):
                read(folder / "input")

        limits = ["-seed=1", f"-max_total_time={seconds}", "-timeout=5", "-max_len=8000", "-len_control=0"]
        atheris.Setup([sys.argv[0], *limits, f"-dict={folder / 'tokens'}", str(folder / "corpus")], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
