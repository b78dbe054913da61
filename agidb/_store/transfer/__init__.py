"""Reading a namespace out as records that name each other by id, and writing such records in."""
