"""Model engines, and the cache, retries and spend ledger around them."""
