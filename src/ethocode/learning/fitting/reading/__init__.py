"""From the rows of a table to sequences of trials, with their offers and rewards."""
