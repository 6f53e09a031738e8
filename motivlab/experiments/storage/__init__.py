"""Result folders that resume, and what a result was made from."""
