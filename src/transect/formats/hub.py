"""`hf:OWNER/NAME[/FILE][@REVISION]` as a benchmark: a data set on the Hugging Face Hub."""

import os
import re
import shutil
import tempfile
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from transect.errors import InputError, ServiceError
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
    snapshot = _download(repo, address["revision"], path)
    return Located(_without_links(snapshot, repo) / file.lstrip("/"), f"{_PREFIX}{repo}{file}@{snapshot.name}")


def _download(repo: str, revision: str | None, source: Path) -> Path:
    """The folder of the Hub's cache that holds the revision's data files. Its name is the commit."""
    import httpx2
    from huggingface_hub import constants, errors, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        with disable_progress_bars():
            endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
            folder = snapshot_download(
                repo, repo_type="dataset", revision=revision, allow_patterns=_DATA_FILES, endpoint=endpoint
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
    """A plain copy of a snapshot. Its files are links out of its folder, which a gold file may not be."""
    from huggingface_hub import cached_assets_path

    home = cached_assets_path("transect", repo, snapshot.name)
    copy = home / repo.partition("/")[2]
    if not copy.exists():
        with tempfile.TemporaryDirectory(dir=home) as draft:
            shutil.copytree(snapshot, Path(draft) / "files")
            try:
                (Path(draft) / "files").rename(copy)
            except OSError:
                if not copy.exists():  # otherwise another command has made it meanwhile
                    raise
    return copy
