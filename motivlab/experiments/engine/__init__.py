"""A `Condition` is checked once and cut into `Job`s, and each job is run by one of two loops."""
