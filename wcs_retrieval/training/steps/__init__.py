"""The steps. Each one's fields are its constants, and are saved in the model."""
