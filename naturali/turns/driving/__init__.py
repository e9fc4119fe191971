"""The model's side of a turn, in the doors where Naturali calls the model."""
