"""Reading what labs have: event logs, Med-PC files and tables of choices."""
