"""Stage 5: the evidence, the tables and the ledger."""
