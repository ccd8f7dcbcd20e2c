"""One grader for each kind of task."""
