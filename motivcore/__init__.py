"""What the environments, agents and experiments share: checks, random streams and the kernel contract."""
