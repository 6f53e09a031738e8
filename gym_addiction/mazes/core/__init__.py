"""What every maze is made of: an env that draws its steps from tables, and the measures of addiction."""
