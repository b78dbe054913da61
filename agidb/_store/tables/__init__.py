"""Reading and writing rows, with a module for each kind."""
