"""`transect seal`, `unseal` and `export`."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import BenchArgument
from transect.cli.options.encoding import encoding_option
from transect.errors import InputError

OutFolderOption = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.")]


class ExportFormat(enum.StrEnum):
    widesearch = "widesearch"
    draco = "draco"
    transect = "transect"


@encoding_option
def seal(bench: BenchArgument, out: OutFolderOption) -> None:
    """Encrypt a benchmark's gold.

    The questions stay readable, so the folder can be published. The passphrase comes from TRANSECT_PASSPHRASE, or is
    asked for. A lost passphrase cannot be recovered.
    """
    from transect.cli.output.terminal import say, warn
    from transect.formats import sealed
    from transect.formats.benchmarks import load_benchmark
    from transect.store.lock import locked

    # Any other file in the folder would be published with the benchmark.
    _require_no_other_files(out, sealed.FILES if (out / sealed.SEALED).exists() else ())
    benchmark = load_benchmark(bench)
    passphrase = sealed.ask_passphrase(out, new=True)
    with locked(out):
        benchmark = sealed.seal(benchmark, out, passphrase)
    for caution in sealed.cautions(benchmark, passphrase):
        warn(caution)
    say(f"Sealed {len(benchmark.tasks)} tasks in {out}. Content hash {benchmark.content_hash}.")


def unseal(bench: BenchArgument, out: OutFolderOption) -> None:
    """Decrypt a sealed benchmark into an editable folder."""
    from transect.cli.output.terminal import say
    from transect.formats.benchmarks import load_benchmark, save_benchmark
    from transect.store.lock import locked

    _require_no_other_files(out, ())
    benchmark = load_benchmark(bench)
    if not benchmark.sealed:
        remedy = "To convert it to Transect's format, use `transect export --format transect`."
        raise InputError("this benchmark is not sealed", path=bench, remedy=remedy)
    with locked(out):
        save_benchmark(benchmark.replace(sealed=False), out)
    _warn_of_plain_text(benchmark.do_not_publish)
    say(f"Wrote {len(benchmark.tasks)} tasks, with their gold, to {out}. Content hash {benchmark.content_hash}.")


@encoding_option
def export(
    bench: BenchArgument,
    out: OutFolderOption,
    target_format: Annotated[ExportFormat, typer.Option("--format", case_sensitive=False, help="The format to write.")],
    answers: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[ANSWERS]...", help="Export these answers instead of the benchmark."),
    ] = None,
) -> None:
    """Write a benchmark, or answers to it, in another format.

    Whatever that format cannot hold is listed.
    """
    from transect.cli.output.terminal import say, warn
    from transect.formats import export as writers
    from transect.formats.benchmarks import load_benchmark, load_questions
    from transect.store.lock import locked

    if answers:
        if target_format != ExportFormat.widesearch:
            raise InputError("answers are exported in WideSearch's format only", remedy="Use --format widesearch.")
        questions = load_questions(bench)
        with locked(out):
            exported = writers.export_responses(questions, answers, out, warn)
        _warn_of_plain_text(questions.do_not_publish)
    else:
        if out.resolve() == (bench if bench.is_dir() else bench.parent).resolve():
            raise InputError("the benchmark itself is in this folder", path=out, remedy="Name another for --out.")
        if target_format == ExportFormat.transect:
            _require_no_other_files(out, ())
        benchmark = load_benchmark(bench)
        with locked(out):
            exported = writers.WRITERS[target_format](benchmark, out)
        _warn_of_plain_text(benchmark.do_not_publish)
    say(f"Wrote {exported.written} {'answers' if answers else 'tasks'} to {exported.path}.")
    if exported.losses:
        say("What the format cannot hold:\n" + "\n".join(f"  {loss}" for loss in exported.losses))


def _warn_of_plain_text(do_not_publish: bool) -> None:
    from transect.cli.output.terminal import warn
    from transect.formats.obfuscation import PLAIN_TEXT_WARNING

    if do_not_publish:
        warn(PLAIN_TEXT_WARNING)


def _require_no_other_files(folder: Path, replaceable: tuple[str, ...]) -> None:
    from transect.store.lock import LOCK

    allowed = [folder / name for name in (LOCK, *replaceable)]
    if any(path not in allowed and not path.is_dir() for path in folder.rglob("*")):
        raise InputError("the folder holds other files", path=folder, remedy="Name a new or empty one for --out.")
