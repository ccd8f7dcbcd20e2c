"""Deep tasks from a query log: sample, rewrite, augment, filter, curate; then rubrics and the saturation test."""
