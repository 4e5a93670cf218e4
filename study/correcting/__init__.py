"""Corrections outside the review page: from a manifest into the ledger, and from the ledger into training."""
