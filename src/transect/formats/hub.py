"""`hf:OWNER/NAME[/FILE][@REVISION]` as a benchmark: a data set on the Hugging Face Hub."""

import glob
import os
import re
import shutil
import unicodedata
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from transect.errors import InputError, ServiceError
from transect.files.atomic import replacing
from transect.formats.attachments import listed_attachments
from transect.formats.load import task_files
from transect.records import Benchmark

_PREFIX = "hf:"
_ADDRESS = re.compile(r"hf:(?P<repo>[\w.-]+/[\w.-]+)(?P<file>(?:/[^/@.][^/@]*)*)(?:@(?P<revision>\S+))?")
_DATA_FILES = ["*.jsonl", "*.json", "*.csv", "*.tsv", "*.xlsx", "*.gz", "*.sealed"]


class Located(NamedTuple):
    """A benchmark's files on this machine."""

    path: Path
    origin: str = ""  # for a download, its address with the commit as revision

    def with_origin(self, benchmark: Benchmark) -> Benchmark:
        """The benchmark that was read from `path`, with a record of where it was downloaded from."""
        return benchmark.replace(meta=benchmark.meta | {"origin": self.origin}) if self.origin else benchmark


def locate(source: str | PathLike[str]) -> Located:
    """The file or folder that BENCH names. One on the Hub is downloaded, unless it is in the cache."""
    path = Path(source)
    if not path.as_posix().startswith(_PREFIX) or path.exists():
        return Located(path)
    address = _ADDRESS.fullmatch(path.as_posix())
    if not address:
        raise InputError("this is no address on the Hub", path=path, remedy="Write hf:OWNER/NAME[@REVISION].")
    repo, file = address["repo"], address["file"]
    snapshot = _download(repo, address["revision"], _DATA_FILES, path)
    # A data set may hold many more images and PDFs than its tasks name.
    if attachments := list(_attachment_patterns(snapshot, snapshot / file.lstrip("/"))):
        _download(repo, snapshot.name, attachments, path)
    return Located(_without_links(snapshot, repo) / file.lstrip("/"), f"{_PREFIX}{repo}{file}@{snapshot.name}")


def _attachment_patterns(snapshot: Path, benchmark: Path) -> Iterator[str]:
    """A pattern for each file that a task attaches, and for its name as macOS would have uploaded it."""
    try:
        files = task_files(benchmark)
    except InputError:  # loading the benchmark will say why
        return
    for task_file in files:
        for name in listed_attachments(task_file):
            path = (task_file.parent.relative_to(snapshot) / name).as_posix()
            yield from {glob.escape(path), glob.escape(unicodedata.normalize("NFD", path))}


def _download(repo: str, revision: str | None, patterns: list[str], source: Path) -> Path:
    """The folder of the Hub's cache that holds these files of the revision. Its name is the commit."""
    import httpx2
    from huggingface_hub import constants, errors, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        with disable_progress_bars():
            endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
            folder = snapshot_download(
                repo, repo_type="dataset", revision=revision, allow_patterns=patterns, endpoint=endpoint
            )
    except errors.RevisionNotFoundError:
        raise InputError("the data set has no such revision", path=source, remedy="Check what follows @.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        remedy = "Check its name. For a private or gated one, set HF_TOKEN to a token that has access."
        raise InputError("the Hub has no such data set, or refuses access", path=source, remedy=remedy) from None
    except (errors.EntryNotFoundError, errors.HfHubHTTPError, httpx2.HTTPError) as error:
        cause = type(error.__cause__ or error).__name__
        raise ServiceError(f"{source} could not be downloaded ({cause}), and is not in the cache. Try again.") from None
    if not Path(folder).is_dir():
        remedy = "Transect reads JSON Lines, JSON, CSV and XLSX files, and not Parquet."
        raise InputError("the data set has no file that could be a benchmark", path=source, remedy=remedy)
    return Path(folder)


def _without_links(snapshot: Path, repo: str) -> Path:
    """A plain copy of a snapshot. Its files are links out of its folder, which a benchmark may not follow."""
    from huggingface_hub import cached_assets_path

    copy = cached_assets_path("transect", repo, snapshot.name) / repo.partition("/")[2]
    for file in snapshot.rglob("*"):
        target = copy / file.relative_to(snapshot)
        if file.is_file() and not target.exists():
            with replacing(target) as draft:
                shutil.copyfile(file, draft)
    return copy
