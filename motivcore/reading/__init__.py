"""Tables as people save them, for the readers of lab data and for worlds built from a file."""
