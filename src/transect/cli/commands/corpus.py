"""`transect corpus index` and `corpus search`."""

from pathlib import Path
from typing import Annotated

import typer

from transect.cli.options.common import JsonOption
from transect.cli.options.encoding import encoding_option

_MAX_PROBLEMS_SHOWN = 50


@encoding_option
def index(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A folder of HTML, PDF, Markdown, text or JSON Lines files.")
    ],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The corpus file to write.")],
) -> None:
    """Turn a folder of documents into a corpus.

    Agents can search it with --web FILE. Unreadable files are listed and skipped.
    --encoding applies to the JSON Lines files only: the encoding of a document is as it declares, or is detected.
    """
    from transect.cli.output.terminal import say, warn
    from transect.display import count
    from transect.web.corpus.index import index_folder

    def progress(done: int, total: int) -> None:
        if done % 2000 == 0:
            typer.echo(f"{done:,} of {total:,} files", err=True)

    result = index_folder(folder, out, progress)
    for problem in result.problems[:_MAX_PROBLEMS_SHOWN]:
        warn(f"Skipped {problem}")
    counts = {"Unreadable": len(result.problems), "Files of other kinds": result.ignored}
    rest = "".join(f" {name}: {files:,}." for name, files in counts.items() if files)
    say(f"Indexed {count(result.pages, 'page')} into {out}.{rest}")


def search(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A corpus file, or a recording made with --record.")],
    query: Annotated[str, typer.Argument(metavar="QUERY", help="Plain words, in any language.")],
    limit: Annotated[int, typer.Option("--limit", min=1, max=1000, metavar="N", help="Show at most N hits.")] = 10,
    as_json: JsonOption = False,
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
