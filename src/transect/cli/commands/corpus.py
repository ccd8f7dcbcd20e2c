"""`transect corpus`: make and try a frozen web."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import Json

_SHOWN_PROBLEMS = 50


def register(app: typer.Typer) -> None:
    corpus = typer.Typer(help="Make and search a frozen web.", no_args_is_help=True)
    corpus.command()(index)
    corpus.command(context_settings={"ignore_unknown_options": True})(search)  # a query may start with a hyphen
    app.add_typer(corpus, name="corpus")


def index(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="HTML, PDF, Markdown, text or JSON Lines files.")],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The corpus to write.")],
) -> None:
    """Turn a folder of documents into a corpus that agents can search. Unreadable files are named and skipped."""
    from transect.cli.output.terminal import say, warn
    from transect.web.corpus.index import index_folder

    def progress(done: int, total: int) -> None:
        if done % 2000 == 0:
            typer.echo(f"{done:,} of {total:,} files", err=True)

    result = index_folder(folder, out, progress)
    for problem in result.problems[:_SHOWN_PROBLEMS]:
        warn(f"Skipped {problem}")
    counts = {"Unreadable": len(result.problems), "Files of other kinds": result.ignored}
    rest = "".join(f" {name}: {count:,}." for name, count in counts.items() if count)
    say(f"Indexed {result.pages:,} page{'s' * (result.pages != 1)} into {out}.{rest}")


def search(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A corpus or a recording.")],
    query: Annotated[str, typer.Argument(metavar="QUERY", help="Plain words, in any language.")],
    limit: Annotated[int, typer.Option("--limit", min=1, max=1000, metavar="N", help="At most N hits.")] = 10,
    as_json: Json = False,
) -> None:
    """Search the pages of a corpus."""
    from dataclasses import asdict

    from transect.cli.output.terminal import print_json, say
    from transect.web.corpus.database import Corpus

    with Corpus(file) as corpus:
        hits = corpus.search(query, limit)
    if as_json:
        print_json([asdict(hit) for hit in hits])
        return
    for hit in hits:
        say(hit.title, "bold")
        say(f"{hit.url}\n{hit.snippet}\n")
    if not hits:
        say("No hits.")
