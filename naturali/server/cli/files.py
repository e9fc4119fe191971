"""Reading a file that a command names."""

import codecs
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from naturali.core.decoding import ENCODINGS, decode
from naturali.core.errors import Invalid
from naturali.core.text import telling_lines
from naturali.server.cli.client import Failure, Parser

MAX_FILE_MB = 1000  # it is read whole, which takes several times its size in memory


def offer_encoding(parser: Parser) -> None:
    parser.add_argument(
        "--encoding",
        type=_usual_name,
        choices=ENCODINGS,
        metavar="NAME",
        help="the file's encoding, in place of the detected one: %(choices)s",
    )


def _usual_name(encoding: str) -> str:
    """`cp1250` for `Windows-1250`."""
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        return encoding  # argparse refuses it, and lists the choices


def _read_bytes(file: BinaryIO) -> bytes:
    pieces = []
    while piece := file.read(2**20):
        pieces.append(piece)
        if len(pieces) > MAX_FILE_MB:
            raise Invalid(f"The file is over {MAX_FILE_MB:,} MB. Split it.")
    return b"".join(pieces)


def read_text(name: str, encoding: str | None = None) -> str:
    """`-` is standard input. An encoding that had to be guessed is named on stderr, with a sample."""
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            decoded = decode(_read_bytes(file), encoding)
    except OSError as error:
        raise Failure(f"{name}: {error.strerror}") from None
    except Invalid as error:
        raise Failure(f"{name}: {error.message}") from None
    if decoded.is_doubtful and not encoding:
        heading = f"{name} is read as {decoded.encoding_name}, which is a guess:"
        print(heading, *telling_lines(decoded.text), sep="\n  ", file=sys.stderr)
    return decoded.text
