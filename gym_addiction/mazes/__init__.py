"""The mazes of Ognibene, Fiore & Gu (2019)."""
