"""Send one request to a provider's API and read its reply."""
