"""The live web. Start at `web.LiveWeb`.

`search` calls a search service, in the format that `providers` describes. `fetch` downloads pages, from the public
addresses that `guard` allows, and obeys robots.txt.
"""
