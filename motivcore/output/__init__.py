"""What reaches people: reprs, figures and files."""
