"""Install Transect into a clean environment outside the checkout, and run its main job there.

By default from a wheel built here; with --git, from this checkout's git URL, which sees only what is committed.
"""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd, code=0):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if result.returncode != code:
        sys.exit(f"{command} gave {result.returncode}:\n{result.stdout[-2000:]}{result.stderr[-2000:]}")
    return result.stdout + result.stderr


def check(folder, from_git):
    if from_git:
        source = f"git+{ROOT.as_uri()}"
    else:
        run(sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT, cwd=folder)  # an sdist, then its wheel
        (source,) = folder.glob("dist/*.whl")
    venv.create(folder / "env", with_pip=True)
    pip, transect = folder / "env/bin/pip", folder / "env/bin/transect"
    run(pip, "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", source, cwd=folder)
    assert "improved is better than baseline" in run(transect, "demo", cwd=folder)
    assert (folder / "demo/results/report.html").stat().st_size > 10_000
    assert list(folder.glob("env/lib/*/site-packages/transect/py.typed"))

    score = (transect, "score", "demo/examples/benchmark", "demo/examples/answers/baseline.jsonl")
    assert "Estimate" in run(*score, "--judge", "openai-chat:any@http://127.0.0.1:9/v1", "--dry-run", cwd=folder)
    assert 'pip install ".[cluster]"' in run(*score, "--cluster", "tcp://127.0.0.1:9", cwd=folder, code=2)
    size = sum(path.stat().st_size for path in (folder / "env").rglob("*") if path.is_file())
    print(f"The {'git install' if from_git else 'wheel'} runs the demo in a clean environment of {size / 1e6:.0f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        check(Path(name), "--git" in sys.argv)
