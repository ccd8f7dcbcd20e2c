"""From finished tasks to a saved benchmark."""

from collections.abc import Mapping, Sequence

from transect.build.card import BuildResult, save_built
from transect.build.stages import Build
from transect.files.values import listed
from transect.records import Benchmark, Task
from transect.store.reviews import read_reviews, revised


def save_tasks(
    build: Build, built: Sequence[Task], facts: Mapping[str, str], like: Benchmark | None = None
) -> BuildResult:
    """What people decided in a review is laid over the tasks, so that running the build again undoes none of it."""
    tasks, reviews = revised(build.out, built), read_reviews(build.out)
    result, notes = save_built(build, tasks, facts=facts, like=like), []
    seen = {name: {review.before for review in history} for name, history in reviews.items()}
    saved = {task.id: task.content_hash for task in tasks}
    overruled = [
        task.id
        for task in built
        if task.id in saved and task.content_hash not in (saved[task.id], *seen.get(task.id, ()))
    ]
    if overruled:
        notes.append(
            f"These tasks came out differently this time, but stay as people reviewed them: {listed(overruled)}. "
            "Build into a new folder to get the new ones."
        )
    if disputed := sum(len(cells) for task in tasks if isinstance(cells := task.meta.get("disputed"), list)):
        command = f"transect build sheet {build.out} --out FILE.xlsx"
        notes.append(f"Disputed cells, scored as they stand until reviewed: {disputed}. Run: {command}")
    return result.replace(notes=(*result.notes, *notes))
