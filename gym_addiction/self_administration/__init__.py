"""A rat presses a lever for intravenous drug, day after day."""
