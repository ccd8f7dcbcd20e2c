"""`--keep-natural`: a task asks the short question that it was made from, and hides the augmented prompt.

Rubrics are drafted and tested on the augmented form, so a task takes its natural form only when it is saved.
"""

from transect.records import Task


def natural_form(task: Task, question: str) -> Task:
    """The task with `question` as its prompt, and its own prompt as the hidden context."""
    return task.replace(prompt=question, hidden_context=task.prompt)


def augmented_form(task: Task) -> Task:
    """The reverse of `natural_form`. A task with no hidden context is in this form already."""
    return task.replace(prompt=task.hidden_context, hidden_context="") if task.hidden_context else task
