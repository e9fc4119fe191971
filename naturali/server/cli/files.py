"""Reading a file that a command names."""

import codecs
import sys
from pathlib import Path

from naturali.core.decoding import ENCODINGS, decode
from naturali.core.errors import Invalid
from naturali.core.text import telling_lines
from naturali.server.cli.client import Failure, Parser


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


def read_text(name: str, encoding: str | None = None) -> str:
    """`-` is standard input. An encoding that had to be guessed is named on stderr, with a sample."""
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        decoded = decode(data, encoding)
    except OSError as error:
        raise Failure(f"{name}: {error.strerror}") from None
    except Invalid as error:
        raise Failure(f"{name}: {error.message}") from None
    if decoded.is_doubtful and not encoding:
        heading = f"{name} is read as {decoded.encoding_name}, which is a guess:"
        print(heading, *telling_lines(decoded.text), sep="\n  ", file=sys.stderr)
    return decoded.text
