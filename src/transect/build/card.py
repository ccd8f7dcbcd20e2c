from transect.build.save import BuildResult as BuildResult  # ALIAS
from transect.build.save import save_revised as save_revised  # ALIAS
