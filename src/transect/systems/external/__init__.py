"""Systems that run outside Transect: a command, a function, an endpoint, or a vendor's hosted agent."""
