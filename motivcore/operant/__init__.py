"""What every world with a lever shares: schedules of reinforcement, and the time course of a drug."""
