"""Reading and writing rows, with a module for each table or group of tables."""
