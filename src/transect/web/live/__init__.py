"""The live web. Start at `web.LiveWeb`.

`search` calls a search service, in the format that `providers` describes, and `ddgs_search` the `ddgs` package.
`fetch` downloads pages, from the public addresses that `guard` allows, and obeys robots.txt.
"""
