"""How alike two columns or two names are: for rename hints, `infer` and entities."""
