"""What goes with the predictions: validation rows, learning curves, the logo, and options that name things."""
