"""`transect seal`, `unseal` and `export`."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import Bench
from transect.errors import InputError

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.")]


class Format(enum.StrEnum):
    widesearch = "widesearch"
    draco = "draco"
    transect = "transect"


def register(app: typer.Typer) -> None:
    app.command()(seal)
    app.command()(unseal)
    app.command()(export)


def seal(bench: Bench, out: Out) -> None:
    """Encrypt a benchmark's gold, so that its questions can be published.

    The passphrase comes from TRANSECT_PASSPHRASE, or is asked for. It cannot be recovered.
    """
    from transect.cli.output.terminal import say, warn
    from transect.formats import sealed
    from transect.formats.benchmarks import load_benchmark
    from transect.store.lock import locked

    # Whatever else lay in the folder would be published with it.
    _require_own(out, sealed.FILES if (out / sealed.SEALED).exists() else ())
    benchmark = load_benchmark(bench)
    passphrase = sealed.ask_passphrase(out, new=True)
    with locked(out):
        benchmark = sealed.seal(benchmark, out, passphrase)
    for caution in sealed.cautions(benchmark, passphrase):
        warn(caution)
    say(f"Sealed {len(benchmark.tasks)} tasks in {out}. Content hash {benchmark.content_hash}.")


def unseal(bench: Bench, out: Out) -> None:
    """Write a sealed benchmark out again as a folder that can be read and edited."""
    from transect.cli.output.terminal import say
    from transect.formats.benchmarks import load_benchmark, save_benchmark
    from transect.store.lock import locked

    _require_own(out, ())
    benchmark = load_benchmark(bench)
    if not benchmark.sealed:
        remedy = "To convert it to Transect's format, use `transect export --format transect`."
        raise InputError("this benchmark is not sealed", path=bench, remedy=remedy)
    with locked(out):
        save_benchmark(benchmark.replace(sealed=False), out)
    say(f"Wrote {len(benchmark.tasks)} tasks, with their gold, to {out}. Content hash {benchmark.content_hash}.")


def export(
    bench: Bench,
    out: Out,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False, help="The format to write.")],
    answers: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[ANSWERS]...", help="Export these answers to BENCH, and not BENCH itself."),
    ] = None,
) -> None:
    """Write a benchmark, or answers to it, in another format, and say what that format cannot hold."""
    from transect.cli.output.terminal import say, warn
    from transect.formats import export as writers
    from transect.formats.benchmarks import load_benchmark, load_questions
    from transect.store.lock import locked

    if answers:
        if form != Format.widesearch:
            raise InputError("answers are exported in WideSearch's format only", remedy="Use --format widesearch.")
        questions = load_questions(bench)
        with locked(out):
            done = writers.export_responses(questions, answers, out, warn)
    else:
        if out.resolve() == (bench if bench.is_dir() else bench.parent).resolve():
            raise InputError("the benchmark itself lies in this folder", path=out, remedy="Name another for --out.")
        if form == Format.transect:
            _require_own(out, ())
        benchmark = load_benchmark(bench)
        with locked(out):
            done = writers.WRITERS[form](benchmark, out)
    say(f"Wrote {done.written} {'answers' if answers else 'tasks'} to {done.path}.")
    if done.losses:
        say("What the format cannot hold:\n" + "\n".join(f"  {loss}" for loss in done.losses))


def _require_own(folder: Path, replaceable: tuple[str, ...]) -> None:
    from transect.store.lock import LOCK

    own = [folder / name for name in (LOCK, *replaceable)]
    if any(path not in own and not path.is_dir() for path in folder.rglob("*")):
        raise InputError("the folder holds other files", path=folder, remedy="Name a new or empty one for --out.")
