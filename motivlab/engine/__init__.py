"""Living out lives: a `Condition` is checked once, cut into `Job`s, and each job is run by one of two loops."""
