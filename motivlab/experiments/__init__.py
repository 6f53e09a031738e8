"""Running, comparing and sweeping: from a call to a result."""
