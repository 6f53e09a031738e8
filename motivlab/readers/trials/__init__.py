"""Tables with one row a trial."""
