"""The `pdlib` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from pdlib._support.errors import InputError, RunError, check_exists, is_disk_full
from pdlib._support.stopping import stop_like_ctrl_c


def _worker_count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, not {text!r}")
    return int(text)


def _add_measuring(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    lowest = "default: the lowest among the files, at most 16000"
    add("--rate", type=int, metavar="HZ", help=f"measure at this sample rate ({lowest})")
    add("--channel", type=int, metavar="N", help="the channel that holds the microphone, from 1")


def _add_reproduce(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=Path("_build"), metavar="DIR", help="default: _build")
    add(
        "-p",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter of the chapters, such as seed, repeats or radius",
    )
    add(
        "--only",
        action="append",
        default=[],
        metavar="CHAPTER",
        help="run only this chapter or part",
    )
    add("--jobs", type=_worker_count, metavar="N", help="chapters at a time (default: every core)")
    add("--update", action="store_true", help="store the fresh outputs in the checkout's notebooks")
    parser.set_defaults(run=_reproduce)


def _reproduce(options: argparse.Namespace) -> None:
    from pdlib.book.chapters import Book
    from pdlib.book.reproduce import reproduce

    reproduce(Book.find(), options.out, dict(options.p), options.only, options.jobs, options.update)


def _add_audit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument

    def repeatable(option: str, metavar: str, meaning: str) -> None:
        add(option, action="append", metavar=metavar, help=f"{meaning} (repeatable)")

    add(
        "source",
        type=Path,
        metavar="FILE",
        help="a table with a row for each recording, or a folder of sound files with --people",
    )
    add("--label", required=True, metavar="COL", help="the column of diagnoses")
    add("--subject", metavar="COL", help="the column that says who was recorded")
    add("--subject-pattern", metavar="REGEX", help="the part of that column that names the person")
    add("--one-row-per-subject", action="store_true", help="every row is a different person")
    add("--distinct-people", action="store_true", help="overrule the checks for repeated people")
    repeatable("--positive", "VALUE", "a label that means disease")
    repeatable("--features", "PATTERN", "the measurements, as in 'mfcc_*'; the rest are covariates")
    repeatable(
        "--covariate", "COL", "a column that describes the person or the visit, not the voice"
    )
    repeatable("--drop", "COL", "leave out a column, or several as in 'mfcc_*'")
    repeatable("--keep", "COL", "make a feature of a covariate or of a column that looks suspect")
    repeatable("--missing", "VALUE", "a code for no value")
    add("--no-header", action="store_true", help="columns go by number, from 1")
    add("--test", type=Path, metavar="FILE", help="also score this table or folder")
    add("--people", type=Path, metavar="SHEET", help="the people of a folder of sound files")
    add("--test-people", type=Path, metavar="SHEET", help="the people of the --test folder")
    _add_measuring(parser)
    add("--models", metavar="LIST", help="comma-separated; the first gives the headline")
    add("--permutations", type=int, metavar="N", help="shuffles of the diagnoses; 0 for none")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--jobs", type=_worker_count, metavar="N", help="workers (default: every core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which receives the data")
    add("--out", type=Path, default=Path("report"), metavar="DIR", help="default: report")
    parser.set_defaults(run=_audit)


def _audit(options: argparse.Namespace) -> None:
    for path in filter(None, (options.source, options.test, options.people, options.test_people)):
        check_exists(path)  # before the imports, which take seconds
    from pdlib.audit import audit

    audit(**{k: v for k, v in vars(options).items() if v is not None and k != "run"}, verbose=True)


def _add_extract(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="sustained vowels, in subfolders too")
    add(
        "--out",
        type=Path,
        default=Path("features.csv"),
        metavar="FILE",
        help="default: features.csv",
    )
    _add_measuring(parser)
    add("--jobs", type=_worker_count, metavar="N", help="workers (default: every core)")
    parser.set_defaults(run=_extract)


def _extract(options: argparse.Namespace) -> None:
    check_exists(options.folder)
    from pdlib.voice.command import extract_to_file

    extract_to_file(options.folder, options.out, options.rate, options.jobs, options.channel)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit with 0 on success, 1 if a run fails, 2 for wrong input, and 130 when interrupted."""
    parser = argparse.ArgumentParser(
        prog="pdlib", description="Parkinson's from voice, replicated."
    )
    parser.add_argument("--version", action="version", version=version("pdlib"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_reproduce(commands.add_parser("reproduce", help="run the chapters and build the site"))
    _add_audit(commands.add_parser("audit", help="score your own table for unseen people"))
    _add_extract(commands.add_parser("extract", help="measure a folder of sustained vowels"))
    options = parser.parse_args(arguments)

    try:
        with stop_like_ctrl_c():
            options.run(options)
    except (InputError, RunError, OSError) as error:
        if is_disk_full(error):
            print("pdlib: The disk is full. Free some space, and run it again.", file=sys.stderr)
            return 1
        print(f"pdlib: {error}", file=sys.stderr)
        return 1 if isinstance(error, RunError) else 2
    except KeyboardInterrupt:
        print("pdlib: interrupted.", file=sys.stderr)
        return 130
    return 0
