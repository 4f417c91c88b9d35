"""Files, frames and arrays in; aligned Predictions out."""
