"""`pdlib reproduce`: run copies of the chapters, build the site, compare with what is stored."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from joblib import cpu_count

from pdlib._support.errors import InputError, RunError
from pdlib._support.notebooks import read_notebook
from pdlib._support.output import OutputFolder, files_under, replace_files
from pdlib.book.chapters import PACKED, PARTS, Book, Chapter, checked_outputs
from pdlib.book.collect import CSV, RECORD
from pdlib.book.parameters import checked_parameters
from pdlib.book.running import run_chapters
from pdlib.book.site import build_site
from pdlib.book.trial import trial_notice
from pdlib.datasets.downloads import SOUNDS, DataUnavailableError, fetch_file

AUDIO_PACKAGES = ("av", "parselmouth", "soundfile", "swift_f0")
STORED = "**Stored outputs.** This chapter was not run for this build"


def reproduce(
    book: Book,
    out: Path,
    parameters: Mapping[str, str],
    only: Sequence[str] = (),
    jobs: int | None = None,
    update: bool = False,
) -> None:
    """Run the chapters and build the site in a temporary folder, and publish only on success."""
    chapters = book.chapters()
    wanted = {chapter.name for name in only for chapter in book.select(name)}
    asked = [c for c in chapters if not wanted or c.name in wanted or c.settings["summary"]]
    values = checked_parameters(parameters, chapters, asked)
    if update and (values or book.root == PACKED):
        raise InputError("--update needs a checkout, and the chapters' own parameters (no -p).")
    folder = OutputFolder(out, "reproduce")
    folder.check(["results.csv", "html/index.html"])

    with TemporaryDirectory(prefix="pdlib-") as scratch:
        copy = _copy_of(book, Path(scratch, "book"))
        initial_contents = _read_contents(copy, _list_updated_files(asked))
        chosen = _choose(copy.chapters(), {chapter.name for chapter in asked})
        _mark_trial(chosen, values)
        run_chapters(copy, chosen, values, jobs or cpu_count())
        print("Building the site", flush=True)
        site = build_site(copy, Path(scratch))

        stored = {chapter.name: checked_outputs(chapter.notebook) for chapter in chapters}
        differing = [
            c.name for c in chosen if checked_outputs(read_notebook(c.path)) != stored[c.name]
        ]
        pages = {f"html/{name}": path for name, path in files_under(site).items()}
        folder.publish(pages | {"results.csv": site / "results.csv"})
        fresh_contents = _read_contents(copy, _list_updated_files(chosen))

    print(f"Front page: {out.resolve() / 'html' / 'index.html'}")
    print(f"Results:    {out.resolve() / 'results.csv'}")
    if differing:
        print(f"The fresh numbers differ from the stored ones in: {', '.join(differing)}.")
    else:
        print(f"The fresh numbers equal the stored ones in all {len(chosen)} chapters that ran.")
    if update:
        _update_checkout(book, initial_contents, fresh_contents)
        print("The stored notebooks now hold the fresh outputs.")


def _list_updated_files(chapters: Sequence[Chapter]) -> list[str]:
    return [RECORD, CSV, *(f"chapters/{chapter.name}.ipynb" for chapter in chapters)]


def _read_contents(book: Book, file_names: Iterable[str]) -> dict[str, bytes]:
    """Return the bytes of each file that exists."""
    paths = {name: book.root / name for name in file_names}
    return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}


def _update_checkout(
    book: Book, initial_contents: Mapping[str, bytes], fresh_contents: Mapping[str, bytes]
) -> None:
    """Write the fresh files, except over a file that was modified or deleted during the run."""
    current_contents = _read_contents(book, fresh_contents)
    modified_names = [
        name for name in fresh_contents if current_contents.get(name) != initial_contents.get(name)
    ]
    updates = {name: fresh_contents[name] for name in fresh_contents if name not in modified_names}
    replace_files(book.root, updates)
    if modified_names:
        raise RunError(
            f"--update did not overwrite {', '.join(modified_names)}: modified during the run. "
            "All other files were updated. Run it again, with --only for each modified chapter."
        )


def _copy_of(book: Book, root: Path) -> Book:
    root.mkdir()
    for part in PARTS:
        if (book.root / part).is_dir():
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(
                book.root / part, root / part, ignore=hidden, copy_function=shutil.copyfile
            )
        else:
            shutil.copyfile(book.root / part, root / part)
    return Book(root)


def _choose(chapters: list[Chapter], asked: set[str]) -> list[Chapter]:
    """The chapters to run. Each of the others gets a notice on its page."""
    chosen, missing = [], set()
    needs = {cohort for c in chapters if c.name in asked for cohort in c.settings["needs"]}
    for cohort in sorted(needs):
        try:
            fetch_file(cohort)
        except DataUnavailableError as error:
            print(error)
            missing.add(cohort)
    for chapter in chapters:
        if chapter.name not in asked:
            _add_notice(chapter, f"{STORED}: it was not among the chapters asked for.")
        elif reason := _why_it_cannot_run(chapter, missing):
            print(f"{chapter.name} keeps its stored outputs: {reason}.")
            _add_notice(chapter, f"{STORED}: {reason}.")
        else:
            chosen.append(chapter)
    return chosen


def _why_it_cannot_run(chapter: Chapter, missing: set[str]) -> str:
    if lacking := sorted(cohort.title() for cohort in missing & set(chapter.settings["needs"])):
        cohorts = "cohorts were" if len(lacking) > 1 else "cohort was"
        return f"the {' and '.join(lacking)} {cohorts} not available"
    measures_sound = any(cohort in SOUNDS for cohort in chapter.settings["needs"])
    if measures_sound and not all(map(find_spec, AUDIO_PACKAGES)):
        return "pdlib's extra `audio` was not installed"
    return ""


def _mark_trial(chapters: list[Chapter], values: Mapping[str, float]) -> None:
    """Put a notice on each page whose numbers come from other parameters than the book's own."""
    changed_anywhere: dict[str, float] = {}
    for chapter in chapters:
        own = chapter.parameters
        changed = {name: value for name, value in values.items() if own.get(name, value) != value}
        if changed:
            _add_notice(chapter, trial_notice(changed))
            changed_anywhere |= changed
    for chapter in chapters:
        if changed_anywhere and chapter.settings["summary"]:
            _add_notice(chapter, trial_notice(changed_anywhere))


def _add_notice(chapter: Chapter, notice: str) -> None:
    title, _, opening = chapter.notebook.cells[0].source.partition("\n")
    chapter.notebook.cells[0].source = f"{title}\n\n> {notice}\n{opening}"
    nbformat.write(chapter.notebook, chapter.path)
