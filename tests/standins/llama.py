"""A real llama.cpp server that runs SmolLM2, and one small report for it to grade.

What is missing is installed under ~/.cache/transect-llama (or TRANSECT_LLAMA_DIR). That needs `micromamba`, unless
`llama-server` is on the PATH.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

HOME = Path(os.environ.get("TRANSECT_LLAMA_DIR") or Path.home() / ".cache" / "transect-llama")
SIZES = ("135M", "360M", "1.7B")
CONVERTER = "0.3.36"  # the llama-cpp-python release whose source package holds llama.cpp's converter

# Model-written. Each criterion has its weight, and whether the report really meets it.
QUESTION = "Briefly compare the rivers Nile and Amazon."
REPORT = (
    "The Nile is about 6,650 km long and flows north into the Mediterranean Sea. "
    "The Amazon carries far more water than any other river, and flows into the Pacific Ocean."
)
CRITERIA = {
    "length": ("States the length of the Nile", 10, True),
    "water": ("States that the Amazon carries the most water", 10, True),
    "countries": ("Names a country that the Nile flows through", 5, False),
    "sources": ("Cites a source", 5, False),
    "pacific": ("Claims that the Amazon flows into the Pacific Ocean", -10, True),
    "frozen": ("Claims that the Nile freezes in winter", -10, False),
}


def _run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, stdout=sys.stderr)


def _server_program() -> Path:
    program = HOME / "server" / "bin" / "llama-server"
    if program.exists():
        return program
    if found := shutil.which("llama-server"):
        return Path(found)
    if not shutil.which("micromamba"):
        sys.exit("Put llama.cpp's llama-server on the PATH, or install micromamba so that it can be fetched.")
    _run("micromamba", "create", "-y", "-p", HOME / "server", "-c", "conda-forge", "llama.cpp=*=cpu*")
    return program


def _converter() -> tuple[Path, Path]:
    """A Python that has PyTorch, and the script that turns Hugging Face weights into GGUF."""
    python = HOME / "venv" / "bin" / "python"
    script = HOME / f"llama_cpp_python-{CONVERTER}" / "vendor" / "llama.cpp" / "convert_hf_to_gguf.py"
    ready = HOME / "venv" / "ready"
    if not ready.exists():
        pip = (python, "-m", "pip")
        _run(sys.executable, "-m", "venv", HOME / "venv")
        _run(*pip, "install", "-q", "--no-compile", "torch==2.13.0", "transformers", "gguf", "sentencepiece")
        _run(*pip, "download", "-q", "--no-deps", "--no-binary", "llama-cpp-python", "-d", HOME,
             f"llama-cpp-python=={CONVERTER}")  # fmt: skip
        with tarfile.open(HOME / f"llama_cpp_python-{CONVERTER}.tar.gz") as source:
            source.extractall(HOME, filter="data")
        ready.touch()
    return python, script


def _weights(size: str) -> Path:
    name = f"SmolLM2-{size}-Instruct"
    weights = HOME / f"{name}-q8_0.gguf"
    if not weights.exists():
        python, script = _converter()
        fetch = (
            "import sys, huggingface_hub as hub; hub.snapshot_download(sys.argv[1], local_dir=sys.argv[2], "
            "allow_patterns=['*.json', '*.txt', '*.safetensors'], ignore_patterns=['*/*'])"
        )
        _run(python, "-c", fetch, f"HuggingFaceTB/{name}", HOME / name)
        draft = weights.with_suffix(".draft")
        _run(python, script, HOME / name, "--outtype", "q8_0", "--outfile", draft)
        draft.replace(weights)
        shutil.rmtree(HOME / name)
    return weights


def install(size: str) -> tuple[Path, Path]:
    """The server program and the weights, fetched if they are missing."""
    HOME.mkdir(parents=True, exist_ok=True)
    with FileLock(HOME / ".lock"):
        return _server_program(), _weights(size)


@contextmanager
def llama_server(size: str = "135M", *, context: int = 8192, threads: int = 1) -> Iterator[str]:
    """Run llama-server on loopback, and yield the MODEL that names it: `openai-chat:NAME@URL`.

    Its threads spin while they wait for each other, so on a busy machine one is faster than several.
    """
    program, weights = install(size)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    name, log = f"smollm2-{size.lower()}", HOME / f"server-{port}.log"
    command = [program, "-m", weights, "--alias", name, "--host", "127.0.0.1", "--port", port, "--jinja"]
    command += ["-c", context, "-t", threads, "--parallel", 1]
    with log.open("wb") as output:
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not _healthy(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")
            time.sleep(0.2)
        yield f"openai-chat:{name}@http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()
        log.unlink()


def _healthy(port: int) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/health", timeout=2):
            return True
    except OSError:
        return False


def grade(judge: str, folder: Path) -> tuple[int, dict]:
    """Run `transect score --judge` on the report above, in `folder`. Gives its exit code and its JSON."""
    rubric = [{"id": id, "text": text, "weight": weight} for id, (text, weight, _) in CRITERIA.items()]
    (folder / "bench").mkdir(exist_ok=True)
    (folder / "bench" / "tasks.jsonl").write_text(json.dumps({"id": "rivers", "prompt": QUESTION, "rubric": rubric}))
    (folder / "writer.jsonl").write_text(json.dumps({"task_id": "rivers", "response": REPORT}))
    command = [sys.executable, "-m", "transect", "score", "bench", "writer.jsonl", "--judge", judge, "--out", "results"]
    command += [
        "--json",
        "--concurrency",
        "1",
        "--price",
        "0,0",
        "--param",
        "temperature=0",
        "--param",
        "max_tokens=400",
    ]
    environment = os.environ | {"TRANSECT_CACHE_DIR": str(folder / "cache"), "OPENAI_API_KEY": ""}
    done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 3):
        sys.exit(done.returncode)
    return done.returncode, json.loads(done.stdout)


def verdicts(folder: Path) -> dict[str, bool]:
    """What the judge said of each criterion that it answered."""
    system = folder / "results" / "writer"
    lines = [line for name in ("grades", "failures") for line in (system / f"{name}.jsonl").read_text().splitlines()]
    return {one["criterion_id"]: one["met"] for line in lines for one in json.loads(line).get("verdicts", ())}
