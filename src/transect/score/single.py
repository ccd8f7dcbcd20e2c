from transect.score.inputs import one_table as one_table  # ALIAS
