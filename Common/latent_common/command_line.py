"""What the two command lines share: exit statuses, progress and common options."""

import argparse
import io
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from latent_common.errors import InputError
from latent_common.files import writing_in
from latent_common.progress import Progress

ALL_DONE, SOME_REFUSED, NOTHING_DONE = range(3)
_INTERRUPTED = 130
_BAR_WIDTH = 24


def run(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Call the `command` that the chosen sub-parser set, and turn its InputError into a message."""
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may lack a name's letters.
    try:
        return options.command(options)
    except InputError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return NOTHING_DONE
    except KeyboardInterrupt:
        print(f"{parser.prog}: Interrupted.", file=sys.stderr)
        return _INTERRUPTED


def report_refusals(refused: Sequence[str]) -> int:
    for reason in refused:
        print(f"Refused {reason}", file=sys.stderr)
    return SOME_REFUSED if refused else ALL_DONE


def add_training_options(parser: argparse.ArgumentParser, recipes: Sequence[str]) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="file to write")
    parser.add_argument("--recipe", choices=recipes, default="default")
    parser.add_argument("--seed", type=whole_number, default=0, metavar="N")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing MODEL")


def whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 0 to {2**31 - 1}")
    return int(text)


def refuse_to_overwrite(options: argparse.Namespace) -> None:
    """Checked before training, so that nobody waits for a model that cannot be saved."""
    if options.out.is_dir():
        raise InputError(f"{options.out} is a folder. Name the model file to write.")
    if options.out.exists() and not options.overwrite:
        raise InputError(f"{options.out} exists. Choose another name, or add --overwrite.")
    with writing_in(options.out):
        tempfile.TemporaryFile(
            dir=next(filter(Path.exists, options.out.absolute().parents))
        ).close()


class ProgressPrinter:
    """A bar that rewrites itself on a terminal; in a log, a line every ten seconds."""

    def __init__(self) -> None:
        self._printed = time.monotonic()

    def __call__(self, progress: Progress) -> None:
        if sys.stderr.isatty():
            bar = "#" * round(_BAR_WIDTH * progress.fraction)
            print(f"[{bar:{_BAR_WIDTH}}] {progress!s:50}", end="\r", file=sys.stderr, flush=True)
        elif time.monotonic() - self._printed > 10:
            self._printed = time.monotonic()
            print(progress, file=sys.stderr, flush=True)
