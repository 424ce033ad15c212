"""What every public test and interval must do on data with nothing in them."""
