"""From stored results to figures. Every score, interval and cost that a user sees comes from a `Series`."""
