"""Training: each method is a list of steps, and each step adds to a draft of the model."""
